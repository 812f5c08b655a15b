/* The result of a user's SQL. */
#pragma once

#include "base/array.h"
#include "base/error.h"

#include <sqlite3.h>

struct query_result {
    ARRAY(char *) columns;
    ARRAY(sqlite3_value *) values; /* row by row */
    bool trace_is_at_fault;        /* on failure: rather than the query */
};

/* Runs one statement, which may only read. Free the result even on failure. */
bool query_run(struct query_result *result, sqlite3 *database, const char *sql,
               struct error *error);
void query_free(struct query_result *result);
