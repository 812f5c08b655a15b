#include "tests/fuzz/cells.h"

#include "base/array.h"
#include "tests/fuzz/analyse.h"

#include <sqlite3.h>
#include <string.h>

struct change {
    uint8_t column, row, how;
    int8_t value;
};

static const char *const formulas[] = {
    "?1",
    "@ + ?1",
    "@ + ?1 * 1000",
    "@ + ?1 * 1000000",
    "@ * ?1",
    "(1 << abs(?1) % 64) - 1",
    "-(1 << abs(?1) % 63)",
    "4294967295 + ?1",
    "9223372036854775807 - abs(?1)",
    "iif(?1, NULL, '')",
    "char(abs(?1), 200)",
    "(SELECT @ FROM # LIMIT 1 OFFSET abs(?1) % 8)",
};

static ARRAY(char *) tables, columns;

static int add_column(void *unused, int count, char **values, char **names)
{
    (void)unused, (void)count, (void)names;
    array_push(&tables, text_copy(values[0]));
    array_push(&columns, text_copy(values[1]));
    return 0;
}

/* With the top bit of `how`, all the rows that have that row's value change. */
static void apply(sqlite3 *database, struct change change, size_t index)
{
    const char *table = tables.items[index];
    const char *column = columns.items[index];
    sqlite3_str *sql = sqlite3_str_new(NULL);
    sqlite3_str_appendf(sql, "UPDATE OR IGNORE %s SET \"%s\" = ", table, column);
    for (const char *at = formulas[(change.how & 0x3fU) % COUNT_OF(formulas)]; *at; at++) {
        if (*at == '@' || *at == '#')
            sqlite3_str_appendf(sql, "\"%s\"", *at == '@' ? column : table);
        else
            sqlite3_str_appendchar(sql, 1, *at);
    }
    const char *key = change.how & 0x80 ? column : "rowid";
    sqlite3_str_appendf(sql,
                        " WHERE \"%s\" IS (SELECT \"%s\" FROM %s LIMIT 1 OFFSET %d %% max(1, "
                        "(SELECT count(*) FROM %s)))",
                        key, key, table, change.row, table);
    sqlite3_stmt *statement;
    if (sqlite3_prepare_v2(database, sqlite3_str_value(sql), -1, &statement, NULL) == SQLITE_OK) {
        sqlite3_bind_int(statement, 1, change.value);
        sqlite3_step(statement);
        sqlite3_finalize(statement);
    }
    sqlite3_free(sqlite3_str_finish(sql));
}

void cells_fuzz(const char *seed, const uint8_t *input, size_t size)
{
    sqlite3 *original;
    sqlite3 *copy;
    sqlite3_open_v2(seed, &original, SQLITE_OPEN_READONLY, NULL);
    sqlite3_open(":memory:", &copy);
    sqlite3_backup *backup = sqlite3_backup_init(copy, "main", original, "main");
    sqlite3_backup_step(backup, -1);
    sqlite3_backup_finish(backup);
    sqlite3_close(original);
    if (!columns.count)
        sqlite3_exec(copy,
                     "SELECT m.name, c.name FROM sqlite_master m, pragma_table_info(m.name) c "
                     "WHERE m.type = 'table'",
                     add_column, NULL, NULL);
    if (!columns.count)
        abort();
    for (struct change change; size >= sizeof change;
         size -= sizeof change, input += sizeof change) {
        memcpy(&change, input, sizeof change);
        apply(copy, change, (change.column + 4U * (change.how & 0x40U)) % columns.count);
    }
    sqlite3_int64 bytes;
    void *image = sqlite3_serialize(copy, "main", &bytes, 0);
    sqlite3_close(copy);
    analyse_bytes(image, (size_t)bytes);
    sqlite3_free(image);
}
