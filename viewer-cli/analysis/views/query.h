/* The result of a user's SQL. */
#pragma once

#include "base/array.h"
#include "base/error.h"

#include <sqlite3.h>

struct query_result {
    ARRAY(char *) columns;
    ARRAY(sqlite3_value *) values; /* of one batch of rows, row by row */
    bool has_more;
    sqlite3_stmt *statement;
    bool trace_is_at_fault; /* on failure: rather than the query */
};

/* Runs one statement, which may only read, as far as its first batch. Free the result even on
 * failure. */
bool query_run(struct query_result *result, sqlite3 *database, const char *sql,
               struct error *error);

/* Puts the next batch in place of the last. */
bool query_fetch(struct query_result *result, struct error *error);
void query_free(struct query_result *result);
