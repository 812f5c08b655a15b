#include "viewer-cli/analysis/views/query.h"

#include "schema/reader.h"

enum {
    BATCH_BYTES = 4 << 20,
    VALUE_BYTES = 64, /* beside its text */
};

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

static void free_values(struct query_result *result)
{
    array_each (value, &result->values)
        sqlite3_value_free(*value);
    result->values.count = 0;
}

bool query_fetch(struct query_result *result, struct error *error)
{
    free_values(result);
    sqlite3_stmt *statement = result->statement;
    int status = SQLITE_ROW;
    for (int64_t bytes = 0;
         bytes < BATCH_BYTES && (status = sqlite3_step(statement)) == SQLITE_ROW;) {
        for (int column = 0; column < (int)result->columns.count; column++) {
            sqlite3_value *value =
                memory_require(sqlite3_value_dup(sqlite3_column_value(statement, column)));
            array_push(&result->values, value);
            bytes += VALUE_BYTES +
                     (sqlite3_value_type(value) >= SQLITE_TEXT ? sqlite3_value_bytes(value) : 0);
        }
    }
    result->has_more = status == SQLITE_ROW;
    return result->has_more || status == SQLITE_DONE ||
           fail_as_database(result, sqlite3_db_handle(statement), error);
}

static bool begin(struct query_result *result, struct error *error)
{
    for (int column = 0; column < sqlite3_column_count(result->statement); column++) {
        const char *name = sqlite3_column_name(result->statement, column);
        array_push(&result->columns, text_copy(name ? name : ""));
    }
    return query_fetch(result, error);
}

bool query_run(struct query_result *result, sqlite3 *database, const char *sql, struct error *error)
{
    *result = (struct query_result){0};
    sqlite3_limit(database, SQLITE_LIMIT_ATTACHED,
                  0); /* ATTACH counts as reading, but creates files */
    const char *rest = "";
    if (sqlite3_prepare_v2(database, sql, -1, &result->statement, &rest) != SQLITE_OK)
        return fail_as_database(result, database, error);
    if (!result->statement)
        return fail(error, "the query is empty");
    if (!sqlite3_stmt_readonly(result->statement) || !sqlite3_column_count(result->statement))
        return fail(error, "only queries that read are allowed: ktrace never changes a trace");
    return is_last_statement(database, rest) ? begin(result, error)
                                             : fail(error, "give one statement at a time");
}

void query_free(struct query_result *result)
{
    array_each (column, &result->columns)
        free(*column);
    free_values(result);
    array_free(&result->columns);
    array_free(&result->values);
    sqlite3_finalize(result->statement);
}
