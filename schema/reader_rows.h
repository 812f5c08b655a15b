/* The queries that read a trace, and what each makes of its rows. */
#pragma once

#include "schema/loader.h"

/* The queries of the series hand their rows to an aggregate of this name, which is twice as quick
 * as stepping through them. */
#define LOADER_FUNCTION "take_row"

enum {
    SUMMARY_QUERIES = 5,
    FIRST_DATA_QUERY = 10,   /* in the order of enum data_table */
    FIRST_SERIES_QUERY = 19, /* from here on, in the order of enum series, and for a range of ids */
    QUERY_COUNT = FIRST_SERIES_QUERY + SERIES_COUNT,
    MOST_QUERY_COLUMNS = 32,
};

/* In the order of their references. */
extern const struct loader_query {
    const char *sql;
    void (*load)(struct loader *loader);
    bool needs_host; /* it is of no use without the calls */
} loader_queries[QUERY_COUNT];

static inline sqlite3_value **values_of_row(sqlite3_stmt *statement,
                                            sqlite3_value *values[MOST_QUERY_COLUMNS])
{
    for (int column = 0; column < sqlite3_column_count(statement); column++)
        values[column] = sqlite3_column_value(statement, column);
    return values;
}

/* Adds every shape that an operation in a green context could need, so that no operation adds one.
 */
void loader_add_green_shapes(struct loader *loader);
void loader_free(struct loader *loader);
