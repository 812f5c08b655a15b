#include "schema/row_chunks.h"

#include "base/number.h"
#include "schema/reader.h"

/* Rows that were added by hand are in no row chunk. */
static bool hold_last_op(const struct row_chunks *row_chunks, sqlite3 *database)
{
    sqlite3_stmt *row = NULL;
    bool holds =
        row_chunks->of[SERIES_OPS].count &&
        sqlite3_prepare_v2(database, "SELECT max(id) FROM op", -1, &row, NULL) == SQLITE_OK &&
        sqlite3_step(row) == SQLITE_ROW &&
        sqlite3_column_int64(row, 0) <= array_last(&row_chunks->of[SERIES_OPS])->last_id;
    sqlite3_finalize(row);
    return holds;
}

void row_chunks_read(struct row_chunks *row_chunks, sqlite3 *database)
{
    sqlite3_stmt *row = NULL;
    *row_chunks = (struct row_chunks){0};
    int64_t allowance;
    reader_limit_work(database, &allowance);
    sqlite3_prepare_v2(
        database, "SELECT series, first_id, last_id, start_ns, end_ns FROM block ORDER BY 1, 2", -1,
        &row, NULL);
    int status = SQLITE_ERROR;
    while (row && (status = sqlite3_step(row)) == SQLITE_ROW) {
        unsigned series = (unsigned)sqlite3_column_int(row, 0);
        if (series < SERIES_COUNT)
            array_push(&row_chunks->of[series],
                       (struct row_chunk){.first_id = sqlite3_column_int64(row, 1),
                                          .last_id = sqlite3_column_int64(row, 2),
                                          .start_ns = sqlite3_column_int64(row, 3),
                                          .end_ns = sqlite3_column_int64(row, 4)});
    }
    sqlite3_finalize(row);
    if (status != SQLITE_DONE || !hold_last_op(row_chunks, database))
        row_chunks_free(row_chunks);
    reader_limit_work(database, NULL);
}

void row_chunks_free(struct row_chunks *row_chunks)
{
    for (enum series series = 0; series < SERIES_COUNT; series++)
        array_free(&row_chunks->of[series]);
}

struct row_chunk row_chunks_extent(const struct row_chunks *row_chunks)
{
    struct row_chunk all = {.start_ns = INT64_MAX, .end_ns = INT64_MIN};
    array_each (row_chunk, &row_chunks->of[SERIES_OPS]) {
        all.start_ns = min64(all.start_ns, row_chunk->start_ns);
        all.end_ns = max64(all.end_ns, row_chunk->end_ns);
    }
    return all;
}

void row_chunks_widen(const struct row_chunks *row_chunks, size_t lead, int64_t *from_ns,
                      int64_t *to_ns)
{
    const struct row_chunk *all = row_chunks->of[SERIES_OPS].items;
    size_t count = row_chunks->of[SERIES_OPS].count;
    size_t first = 0;
    size_t past = count;
    while (first < count && all[first].end_ns < *from_ns)
        first++;
    while (past && all[past - 1].start_ns > *to_ns)
        past--;
    *from_ns = first > lead ? min64(*from_ns, all[first - lead].start_ns) : INT64_MIN;
    *to_ns = past < count ? max64(*to_ns, all[past].end_ns) : INT64_MAX;
}
