/* Rows in memory that SQL can select from. Inserting from here takes about half the time of binding
 * the same values. */
#pragma once

#include "schema/rows.h"

enum {
    BATCH_ROWS = 256,
    BATCH_COLUMNS = 10,
};

struct batch {
    int64_t first_id;
    int count;
    struct cell cells[BATCH_ROWS][BATCH_COLUMNS];
};

/* Makes it a table of that name, with the columns id and a to j, or with NULL takes that table
 * away. Only the first row has an id: with none to check, SQLite appends the others at once. */
bool batch_expose(struct batch *batch, sqlite3 *database, const char *name);
