#include "schema/upgrade.h"

#include "base/array.h"
#include "schema/format.h"

#include <assert.h>
#include <string.h>

extern const char from_format_1_sql[], from_format_2_sql[];

/* By format, from 1. Each leads straight to today's format, so a new one must extend them all. */
static const char *const steps[] = {from_format_1_sql, from_format_2_sql};
static_assert(COUNT_OF(steps) == TRACE_FORMAT - 1, "each older format needs a step");

/* SQLite looks a name up among the temporary views first. */
static bool create_temporary_views(sqlite3 *database, const char *sql)
{
    static const char create[] = "CREATE ";
    bool ok = true;
    for (const char *at = sql; ok && (at = strstr(at, create)); at += strcspn(at, ";")) {
        at += strlen(create);
        char *statement = text_format("CREATE TEMP %.*s", (int)strcspn(at, ";"), at);
        ok = sqlite3_exec(database, statement, NULL, NULL, NULL) == SQLITE_OK;
        free(statement);
    }
    return ok;
}

bool upgrade_connection(sqlite3 *database, int64_t format)
{
    return format == TRACE_FORMAT || (create_temporary_views(database, steps[format - 1]) &&
                                      create_temporary_views(database, trace_views_sql));
}
