/* Reading another tool's database, whose tables and columns come and go with its version. */
#pragma once

#include "viewer-cli/import/foreign.h"

/* A zeroed one, with its first two fields set, is ready. */
struct tables {
    sqlite3 *database;
    struct error *error;
    struct foreign foreign;
    struct map strings; /* the file's id -> a number in the foreign's texts */
    void *context;      /* for a `take` */
    sqlite3_stmt *row;
    int column;
    bool has_failed;
};

/* Calls `take` on each row, if the table is there. `columns` has spaces between them, and one that
 * is missing reads as NULL. After a failure, does nothing. */
void tables_each(struct tables *tables, const char *table, const char *columns,
                 void (*take)(struct tables *tables));

/* These take the row's columns from left to right. NULL gives 0 or "". */
int64_t tables_integer(struct tables *tables);
uint32_t tables_id(struct tables *tables);
const char *tables_text(struct tables *tables);
bool tables_next_is_null(const struct tables *tables);

/* Gives 0 for -1 too. */
uint32_t tables_known_id(struct tables *tables);

/* A `take` for a table of strings: id, text. */
void tables_add_string(struct tables *tables);

/* Takes an id of that table, and returns its text. */
const char *tables_string(struct tables *tables);

/* What the formats share, in CUPTI's own column names. */
#define TABLES_OP "start end correlationId deviceId contextId streamId graphId graphNodeId"
struct record_op tables_op(struct tables *tables, uint32_t *node);

#define TABLES_KERNEL                                                                          \
    TABLES_OP " gridX gridY gridZ blockX blockY blockZ registersPerThread staticSharedMemory " \
              "dynamicSharedMemory localMemoryPerThread sharedMemoryExecuted localMemoryTotal"
struct record_kernel tables_kernel(struct tables *tables);

/* Writes what was gathered, with a note of what it `lacks`, and frees it. */
bool tables_finish(struct tables *tables, struct writer *writer, const char *lacks);
