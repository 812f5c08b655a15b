/* Runs the reader's queries over a whole trace, or over a window of it. */
#include "base/number.h"
#include "base/progress.h"
#include "schema/reader_order.h"
#include "schema/reader_rows.h"
#include "schema/reader_window.h"

enum {
    FEWEST_BLOCKS = 32, /* a trace of fewer is quick to read whole */
    FIRST_LEAD_BLOCKS = 2,
};

struct reading {
    struct loader loader;
    const struct blocks *blocks;
    size_t query;
    sqlite3_stmt *statement;
    uint32_t rows;
};

static void take_row(struct reading *reading, sqlite3_value **values)
{
    reading->loader.values = values;
    if (!reading->loader.has_dangling_row)
        loader_queries[reading->query].load(&reading->loader);
    reading->loader.values = NULL;
    if (++reading->rows % 65536 == 0)
        progress_show("loading", 0, 0);
}

static void on_row(sqlite3_context *context, int count, sqlite3_value **values)
{
    (void)count;
    take_row(sqlite3_user_data(context), values);
}

static void on_last_row(sqlite3_context *context)
{
    (void)context;
}

static int load_table(struct reading *reading)
{
    sqlite3_value *values[MOST_QUERY_COLUMNS];
    int status;
    while ((status = sqlite3_step(reading->statement)) == SQLITE_ROW) {
        for (int column = 0; column < sqlite3_column_count(reading->statement); column++)
            values[column] = sqlite3_column_value(reading->statement, column);
        take_row(reading, values);
    }
    return status == SQLITE_DONE ? SQLITE_OK : status;
}

static int load_ids(struct reading *reading, int64_t first_id, int64_t last_id)
{
    sqlite3_bind_int64(reading->statement, 1, first_id);
    sqlite3_bind_int64(reading->statement, 2, last_id);
    sqlite3_step(reading->statement);
    return sqlite3_reset(reading->statement);
}

static int load_series(struct reading *reading)
{
    if (!reading->blocks)
        return load_ids(reading, INT64_MIN, INT64_MAX);
    struct reader_part part = reading->loader.part;
    int status = SQLITE_OK;
    array_each (block, &reading->blocks->of[reading->query - FIRST_SERIES_QUERY])
        if (status == SQLITE_OK && block->end_ns >= part.from_ns && block->start_ns <= part.to_ns)
            status = load_ids(reading, block->first_id, block->last_id);
    return status;
}

static bool run_query(struct reading *reading, sqlite3 *database, struct error *error)
{
    int status = sqlite3_prepare_v2(database, loader_queries[reading->query].sql, -1,
                                    &reading->statement, NULL);
    if (status == SQLITE_OK)
        status = reading->query < FIRST_SERIES_QUERY ? load_table(reading) : load_series(reading);
    bool ok = reading->loader.has_dangling_row
                  ? fail(error, "the trace is damaged: a row refers to one that is missing")
                  : status == SQLITE_OK || reader_fail(database, error);
    sqlite3_finalize(reading->statement);
    return ok;
}

/* Without `blocks`, the part must have no ends. */
static bool load(sqlite3 *database, size_t query_count, const struct blocks *blocks,
                 struct reader_part part, struct trace *trace, struct error *error)
{
    *trace = (struct trace){.host = "", .writer = ""};
    struct reading reading = {{.trace = trace, .part = part}, blocks};
    int64_t allowance;
    reader_limit_work(database, &allowance);
    /* The file's own views may not call it. */
    bool ok =
        sqlite3_create_function(database, LOADER_FUNCTION, -1, SQLITE_UTF8 | SQLITE_DIRECTONLY,
                                &reading, NULL, on_row, on_last_row) == SQLITE_OK ||
        reader_fail(database, error);
    for (; ok && reading.query < query_count; reading.query++)
        ok = (part.skips_host && loader_queries[reading.query].needs_host) ||
             run_query(&reading, database, error);
    sqlite3_create_function(database, LOADER_FUNCTION, -1, SQLITE_UTF8, NULL, NULL, NULL, NULL);
    reader_limit_work(database, NULL);
    if (reading.loader.impossible_times)
        array_push(&trace->problems,
                   (struct trace_problem){NONE, "damaged",
                                          "rows have impossible times, and are left out",
                                          reading.loader.impossible_times});
    loader_free(&reading.loader);
    return ok;
}

static const struct reader_part everything = {INT64_MIN, INT64_MAX};

bool reader_load_summary(sqlite3 *database, struct trace *trace, struct error *error)
{
    return load(database, SUMMARY_QUERIES, NULL, everything, trace, error);
}

bool reader_load(sqlite3 *database, struct trace *trace, struct error *error)
{
    return reader_load_part(database, everything, trace, error);
}

static void survey_ops(struct trace *trace, struct reader_part part, struct block extent)
{
    trace->first_ns = extent.start_ns;
    trace->last_ns = extent.end_ns;
    array_each (op, &trace->ops) {
        trace->first_ns = min64(trace->first_ns, op->start_ns);
        trace->last_ns = max64(trace->last_ns, op->end_ns);
        trace->ops_without_call += !part.skips_host && op->call == NONE &&
                                   op->end_ns >= part.from_ns && op->start_ns <= part.to_ns;
    }
}

bool reader_load_part(sqlite3 *database, struct reader_part part, struct trace *trace,
                      struct error *error)
{
    struct blocks blocks = {0};
    if (part.from_ns != INT64_MIN || part.to_ns != INT64_MAX) {
        int64_t allowance;
        reader_limit_work(database, &allowance);
        blocks_read(&blocks, database);
        reader_limit_work(database, NULL);
    }
    if (blocks.of[SERIES_OPS].count < FEWEST_BLOCKS)
        blocks_free(&blocks);
    size_t query_count = part.skips_host ? FIRST_SERIES_QUERY + 1 : QUERY_COUNT;
    bool ok;
    /* However deep the queues were, each operation in the window gets its call. */
    for (size_t lead = FIRST_LEAD_BLOCKS;; lead *= 4) {
        struct reader_part wide = part;
        blocks_widen(&blocks, lead, &wide.from_ns, &wide.to_ns);
        ok = load(database, query_count, blocks.of[SERIES_OPS].count ? &blocks : NULL, wide, trace,
                  error);
        if (ok && !part.skips_host)
            reader_order(trace);
        if (ok)
            survey_ops(trace, part, blocks_extent(&blocks));
        if (!ok || !trace->ops_without_call || wide.from_ns == INT64_MIN)
            break;
        trace_free(trace);
    }
    blocks_free(&blocks);
    progress_clear();
    return ok;
}
