/* Inserting rows, for the writer. After the first failure every insert is a no-op. */
#pragma once

#include "base/array.h"
#include "base/error.h"

#include <sqlite3.h>
#include <stdint.h>

enum table {
    TABLE_PROCESS,
    TABLE_PROCESS_END,
    TABLE_PROCESS_ENDING,
    TABLE_PROCESS_PAUSE,
    TABLE_TRACE_START,
    TABLE_TRACE_ENDING,
    TABLE_SETTING,
    TABLE_PROBLEM,
    TABLE_DEVICE,
    TABLE_DEVICE_LIMITS,
    TABLE_CONTEXT,
    TABLE_STREAM,
    TABLE_STREAM_SEEN,
    TABLE_LABEL,
    TABLE_GRAPH_EDGE,
    TABLE_SITE,
    TABLE_FRAME,
    TABLE_NAME,
    TABLE_FUNCTION,
    TABLE_PLACEMENT,
    TABLE_PLACEMENT_OPACITY,
    TABLE_OP_CONFIG,
    TABLE_CALL_INFO,
    TABLE_CALL_INFO_COUNT,
    TABLE_BUFFER,
    TABLE_BUFFER_END,
    TABLE_BUFFER_EXPORT,
    TABLE_BUFFER_TABLE,
    TABLE_BUFFER_USE,
    TABLE_BUFFER_LOSS,
    TABLE_BACKING,
    TABLE_BACKING_END,
    TABLE_REFUSAL,
    TABLE_MEMORY_READING,
    TABLE_RESERVE,
    TABLE_REGION,
    TABLE_REGION_WITHDRAWAL,
    TABLE_TOUCH_SET,
    TABLE_GRAPH_NODE,
    TABLE_COMMUNICATOR,
    TABLE_SOURCE_LINE,
    TABLE_STALL,
    TABLE_SPAN,
    TABLE_ROW_CHUNK,
    TABLE_COUNT,
};

struct cell {
    int type; /* SQLITE_INTEGER, SQLITE_FLOAT or SQLITE_TEXT; anything else is NULL */
    union {
        int64_t integer;
        double real;
        const char *text;
    };
};

static inline struct cell cell_if(bool present, int64_t value)
{
    return (struct cell){.type = present ? SQLITE_INTEGER : SQLITE_NULL, .integer = value};
}

static inline struct cell cell_int(int64_t value)
{
    return cell_if(true, value);
}

/* NULL for zero, which records use for "none". */
static inline struct cell cell_nonzero(int64_t value)
{
    return cell_if(value != 0, value);
}

static inline struct cell cell_unless_negative(int64_t value)
{
    return cell_if(value >= 0, value);
}

static inline struct cell cell_real(bool present, double value)
{
    return (struct cell){.type = present ? SQLITE_FLOAT : SQLITE_NULL, .real = value};
}

static inline struct cell cell_text(const char *text)
{
    return (struct cell){.type = text ? SQLITE_TEXT : SQLITE_NULL, .text = text};
}

static inline struct cell cell_nonempty(const char *text)
{
    return cell_text(text && *text ? text : NULL);
}

struct rows {
    sqlite3 *database;
    sqlite3_stmt *statements[TABLE_COUNT];
    bool failed;
    struct error failure;
};

/* Creates the schema in an empty database and prepares the inserts. */
void rows_start(struct rows *rows, sqlite3 *database);
void rows_finish(struct rows *rows);

void rows_execute(struct rows *rows, const char *sql);

/* Returns NULL after a failure. */
sqlite3_stmt *rows_prepare(struct rows *rows, const char *sql);
void rows_run(struct rows *rows, sqlite3_stmt *statement, const struct cell *cells, size_t count);

/* Cells follow the table's columns; missing ones are NULL. */
void rows_insert_cells(struct rows *rows, enum table table, const struct cell *cells, size_t count);

#define rows_insert(rows, table, ...)                                  \
    rows_insert_cells(rows, table, (const struct cell[]){__VA_ARGS__}, \
                      COUNT_OF(((const struct cell[]){__VA_ARGS__})))
