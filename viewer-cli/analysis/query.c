#include "viewer-cli/analysis/query.h"

#include "schema/reader.h"

static bool fail_as_database(struct query_result *result, sqlite3 *database, struct error *error)
{
    int code = sqlite3_errcode(database);
    result->trace_is_at_fault =
        code == SQLITE_CORRUPT || code == SQLITE_IOERR || code == SQLITE_NOTADB;
    if (result->trace_is_at_fault)
        return reader_fail(database, error);
    return fail(error, "%s; \"ktrace sql --help\" lists the views", sqlite3_errmsg(database));
}

static bool is_last_statement(sqlite3 *database, const char *rest)
{
    sqlite3_stmt *next = NULL;
    bool is_last = sqlite3_prepare_v2(database, rest, -1, &next, NULL) == SQLITE_OK && !next;
    sqlite3_finalize(next);
    return is_last;
}

static bool collect(struct query_result *result, sqlite3_stmt *statement, struct error *error)
{
    int columns = sqlite3_column_count(statement);
    for (int column = 0; column < columns; column++) {
        const char *name = sqlite3_column_name(statement, column);
        array_push(&result->columns, text_copy(name ? name : ""));
    }
    int status;
    while ((status = sqlite3_step(statement)) == SQLITE_ROW)
        for (int column = 0; column < columns; column++)
            array_push(&result->values,
                       memory_require(sqlite3_value_dup(sqlite3_column_value(statement, column))));
    return status == SQLITE_DONE || fail_as_database(result, sqlite3_db_handle(statement), error);
}

bool query_run(struct query_result *result, sqlite3 *database, const char *sql, struct error *error)
{
    *result = (struct query_result){0};
    sqlite3_limit(database, SQLITE_LIMIT_ATTACHED,
                  0); /* ATTACH counts as reading, but creates files */
    sqlite3_stmt *statement = NULL;
    const char *rest = "";
    bool ok;
    if (sqlite3_prepare_v2(database, sql, -1, &statement, &rest) != SQLITE_OK)
        ok = fail_as_database(result, database, error);
    else if (!statement)
        ok = fail(error, "the query is empty");
    else if (!sqlite3_stmt_readonly(statement) || !sqlite3_column_count(statement))
        ok = fail(error, "only queries that read are allowed: ktrace never changes a trace");
    else if (!is_last_statement(database, rest))
        ok = fail(error, "give one statement at a time");
    else
        ok = collect(result, statement, error);
    sqlite3_finalize(statement);
    return ok;
}

void query_free(struct query_result *result)
{
    array_each (column, &result->columns)
        free(*column);
    array_each (value, &result->values)
        sqlite3_value_free(*value);
    array_free(&result->columns);
    array_free(&result->values);
}
