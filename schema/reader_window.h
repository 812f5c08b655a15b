/* Which rows a window of a long trace needs, by the table of blocks. */
#pragma once

#include "base/array.h"
#include "schema/format.h"

#include <sqlite3.h>

struct block {
    int64_t first_id, last_id;
    int64_t start_ns, end_ns;
};

static inline int64_t block_rows(const struct block *block)
{
    return (int64_t)(uint32_t)((uint64_t)block->last_id - (uint64_t)block->first_id + 1);
}

struct blocks {
    ARRAY(struct block) of[SERIES_COUNT];
};

/* Leaves them empty if the table cannot be read, and all rows are then needed. */
void blocks_read(struct blocks *blocks, sqlite3 *database);
void blocks_free(struct blocks *blocks);

/* The blocks of operations, as one. */
struct block blocks_extent(const struct blocks *blocks);

/* Widens a window by `lead` blocks of operations before it, and one after. An end that runs out of
 * blocks becomes open. */
void blocks_widen(const struct blocks *blocks, size_t lead, int64_t *from_ns, int64_t *to_ns);
