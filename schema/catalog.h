/* Reads a long trace a part at a time. The catalog holds what is stored once, such as names, op
 * configs and stacks, so an index into those means the same in every part. Threads and buffers are
 * each part's own. */
#pragma once

#include "schema/loader.h"
#include "schema/row_chunks.h"

struct catalog {
    struct trace trace; /* with no row that has a time */
    struct loader loader;
    const struct row_chunks *row_chunks;
};

/* The row chunks must outlive it, and it must not move. Free it even on failure. */
bool catalog_load(struct catalog *catalog, sqlite3 *database, const struct row_chunks *row_chunks,
                  bool skips_host, struct error *error);
void catalog_free(struct catalog *catalog);

struct catalog_window {
    int64_t from_ns, to_ns;
    int64_t host_from_ns; /* for all rows but operations */
};

/* Loads the rows that touch these windows, which are in order; reader_order then sorts them.
 * Threads may do so at once, each with its own connection. Free the part even on failure. */
bool catalog_read(const struct catalog *catalog, sqlite3 *database,
                  const struct catalog_window *windows, size_t count, bool skips_host,
                  struct trace *part, struct error *error);
