#include "schema/reader_load.h"

#include "base/number.h"
#include "base/progress.h"
#include "schema/reader_order.h"
#include "schema/reader_queries.h"
#include "schema/reader_stalls.h"

enum {
    FEWEST_ROW_CHUNKS = 32, /* a trace of fewer is quick to read whole */
    FIRST_LEAD_ROW_CHUNKS = 2,
};

/* Without `row_chunks`, the part must have no ends. */
static bool load(sqlite3 *database, size_t query_count, const struct row_chunks *row_chunks,
                 struct reader_part part, struct trace *trace, struct error *error)
{
    *trace = (struct trace){.host = "", .writer = ""};
    trace->window =
        (struct trace_window){.is_set = part.from_ns != INT64_MIN || part.to_ns != INT64_MAX,
                              .from_ns = part.from_ns,
                              .to_ns = part.to_ns,
                              .host_from_ns = part.from_ns};
    struct loader loader = {.trace = trace,
                            .from_ns = part.from_ns,
                            .to_ns = part.to_ns,
                            .after_ns = INT64_MIN,
                            .skips_host = part.skips_host};
    bool ok = queries_run(&loader, database, row_chunks, 0, query_count, error);
    if (trace->impossible_times)
        array_push(&trace->problems, IMPOSSIBLE_TIMES(trace->impossible_times));
    reader_order_edges(trace);
    reader_order_stalls(trace);
    reader_order_readings(trace);
    loader_free(&loader);
    return ok;
}

static const struct reader_part everything = {.from_ns = INT64_MIN, .to_ns = INT64_MAX};

bool reader_load_summary(sqlite3 *database, struct trace *trace, struct error *error)
{
    return load(database, SUMMARY_QUERIES, NULL, everything, trace, error);
}

bool reader_load(sqlite3 *database, struct trace *trace, struct error *error)
{
    return reader_load_part(database, everything, trace, error);
}

static void survey_ops(struct trace *trace, struct reader_part part, struct row_chunk extent)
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
    struct row_chunks row_chunks = {0};
    if (part.from_ns != INT64_MIN || part.to_ns != INT64_MAX)
        row_chunks_read(&row_chunks, database);
    if (row_chunks.of[SERIES_OPS].count < FEWEST_ROW_CHUNKS)
        row_chunks_free(&row_chunks);
    bool ok;
    /* However deep the queues were, each operation in the window gets its call. */
    for (size_t lead = FIRST_LEAD_ROW_CHUNKS;; lead *= 4) {
        struct reader_part wide = part;
        row_chunks_widen(&row_chunks, lead, &wide.from_ns, &wide.to_ns);
        ok = load(database, QUERY_COUNT, row_chunks.of[SERIES_OPS].count ? &row_chunks : NULL, wide,
                  trace, error);
        if (ok && !part.skips_host)
            reader_order(trace);
        if (ok)
            survey_ops(trace, part, row_chunks_extent(&row_chunks));
        if (!ok || !trace->ops_without_call || wide.from_ns == INT64_MIN)
            break;
        trace_free(trace);
    }
    row_chunks_free(&row_chunks);
    progress_clear();
    return ok;
}
