#include "schema/reader_queries.h"

#include "base/progress.h"
#include "schema/reader_data.h"

struct reading {
    struct loader *loader;
    const struct row_chunks *row_chunks;
    size_t query;
    sqlite3_stmt *statement;
    uint32_t rows;
};

static void take_row(struct reading *reading, sqlite3_value **values)
{
    reading->loader->values = values;
    if (!reading->loader->has_dangling_row)
        loader_queries[reading->query].load(reading->loader);
    reading->loader->values = NULL;
    if (++reading->rows % 65536 == 0 && !reading->loader->trace->is_part)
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
    while ((status = sqlite3_step(reading->statement)) == SQLITE_ROW)
        take_row(reading, values_of_row(reading->statement, values));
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
    if (!reading->row_chunks)
        return load_ids(reading, INT64_MIN, INT64_MAX);
    const struct loader *loader = reading->loader;
    int status = SQLITE_OK;
    array_each (row_chunk, &reading->row_chunks->of[reading->query - FIRST_SERIES_QUERY])
        if (status == SQLITE_OK && row_chunk->end_ns >= loader->from_ns &&
            row_chunk->start_ns <= loader->to_ns)
            status = load_ids(reading, row_chunk->first_id, row_chunk->last_id);
    return status;
}

static bool run_query(struct reading *reading, sqlite3 *database, struct error *error)
{
    int status = sqlite3_prepare_v2(database, loader_queries[reading->query].sql, -1,
                                    &reading->statement, NULL);
    if (status == SQLITE_OK)
        status = reading->query < FIRST_SERIES_QUERY ? load_table(reading) : load_series(reading);
    bool ok = reading->loader->has_dangling_row
                  ? fail(error, "the trace is damaged: a row refers to one that is missing")
                  : status == SQLITE_OK || reader_fail(database, error);
    sqlite3_finalize(reading->statement);
    return ok;
}

bool queries_run(struct loader *loader, sqlite3 *database, const struct row_chunks *row_chunks,
                 size_t first, size_t end, struct error *error)
{
    struct reading reading = {.loader = loader, .row_chunks = row_chunks, .query = first};
    int64_t allowance;
    reader_limit_work(database, &allowance);
    /* The file's own views may not call it. */
    bool ok =
        (sqlite3_create_function(database, LOADER_FUNCTION, -1, SQLITE_UTF8 | SQLITE_DIRECTONLY,
                                 &reading, NULL, on_row, on_last_row) == SQLITE_OK &&
         (!loader->fetches_data ||
          fetchers_prepare(loader, database, &loader_queries[FIRST_DATA_QUERY]))) ||
        reader_fail(database, error);
    for (; ok && reading.query < end; reading.query++) {
        bool is_fetched = loader->fetches_data && reading.query >= FIRST_DATA_QUERY &&
                          reading.query < FIRST_DATA_QUERY + DATA_TABLE_COUNT;
        ok = is_fetched || (loader->skips_host && loader_queries[reading.query].needs_host) ||
             run_query(&reading, database, error);
    }
    fetchers_finalize(loader);
    sqlite3_create_function(database, LOADER_FUNCTION, -1, SQLITE_UTF8, NULL, NULL, NULL, NULL);
    reader_limit_work(database, NULL);
    return ok;
}
