/* Which rows a window of a long trace needs, by the table of row chunks. */
#pragma once

#include "base/array.h"
#include "schema/format.h"

#include <sqlite3.h>

struct row_chunk {
    int64_t first_id, last_id;
    int64_t start_ns, end_ns;
};

static inline int64_t row_chunk_rows(const struct row_chunk *row_chunk)
{
    return (int64_t)(uint32_t)((uint64_t)row_chunk->last_id - (uint64_t)row_chunk->first_id + 1);
}

struct row_chunks {
    ARRAY(struct row_chunk) of[SERIES_COUNT];
};

/* Leaves them empty if the table cannot be read, and all rows are then needed. */
void row_chunks_read(struct row_chunks *row_chunks, sqlite3 *database);
void row_chunks_free(struct row_chunks *row_chunks);

/* The row chunks of operations, as one. */
struct row_chunk row_chunks_extent(const struct row_chunks *row_chunks);

/* Widens a window by `lead` row chunks of operations before it, and one after. An end that runs out
 * of row chunks becomes open. */
void row_chunks_widen(const struct row_chunks *row_chunks, size_t lead, int64_t *from_ns,
                      int64_t *to_ns);
