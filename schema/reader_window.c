#include "schema/reader_window.h"

#include "base/number.h"
#include "schema/reader.h"

/* Rows that were added by hand are in no block. */
static bool hold_last_op(const struct blocks *blocks, sqlite3 *database)
{
    sqlite3_stmt *row = NULL;
    bool holds =
        blocks->of[SERIES_OPS].count &&
        sqlite3_prepare_v2(database, "SELECT max(id) FROM op", -1, &row, NULL) == SQLITE_OK &&
        sqlite3_step(row) == SQLITE_ROW &&
        sqlite3_column_int64(row, 0) <= array_last(&blocks->of[SERIES_OPS])->last_id;
    sqlite3_finalize(row);
    return holds;
}

void blocks_read(struct blocks *blocks, sqlite3 *database)
{
    sqlite3_stmt *row = NULL;
    *blocks = (struct blocks){0};
    int64_t allowance;
    reader_limit_work(database, &allowance);
    sqlite3_prepare_v2(
        database, "SELECT series, first_id, last_id, start_ns, end_ns FROM block ORDER BY 1, 2", -1,
        &row, NULL);
    int status = SQLITE_ERROR;
    while (row && (status = sqlite3_step(row)) == SQLITE_ROW) {
        unsigned series = (unsigned)sqlite3_column_int(row, 0);
        if (series < SERIES_COUNT)
            array_push(&blocks->of[series],
                       (struct block){sqlite3_column_int64(row, 1), sqlite3_column_int64(row, 2),
                                      sqlite3_column_int64(row, 3), sqlite3_column_int64(row, 4)});
    }
    sqlite3_finalize(row);
    if (status != SQLITE_DONE || !hold_last_op(blocks, database))
        blocks_free(blocks);
    reader_limit_work(database, NULL);
}

void blocks_free(struct blocks *blocks)
{
    for (enum series series = 0; series < SERIES_COUNT; series++)
        array_free(&blocks->of[series]);
}

struct block blocks_extent(const struct blocks *blocks)
{
    struct block all = {.start_ns = INT64_MAX, .end_ns = INT64_MIN};
    array_each (block, &blocks->of[SERIES_OPS]) {
        all.start_ns = min64(all.start_ns, block->start_ns);
        all.end_ns = max64(all.end_ns, block->end_ns);
    }
    return all;
}

void blocks_widen(const struct blocks *blocks, size_t lead, int64_t *from_ns, int64_t *to_ns)
{
    const struct block *all = blocks->of[SERIES_OPS].items;
    size_t count = blocks->of[SERIES_OPS].count;
    size_t first = 0;
    size_t past = count;
    while (first < count && all[first].end_ns < *from_ns)
        first++;
    while (past && all[past - 1].start_ns > *to_ns)
        past--;
    *from_ns = first > lead ? min64(*from_ns, all[first - lead].start_ns) : INT64_MIN;
    *to_ns = past < count ? max64(*to_ns, all[past].end_ns) : INT64_MAX;
}
