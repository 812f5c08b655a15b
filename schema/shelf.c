#include "schema/shelf.h"

#include <inttypes.h>

#define UNUSED_SITES                                                                              \
    "FROM main.site WHERE id NOT IN (SELECT site FROM (SELECT site FROM call_info UNION SELECT "  \
    "site FROM sample UNION SELECT site FROM buffer UNION SELECT site FROM backing UNION SELECT " \
    "site FROM refusal UNION SELECT site FROM graph_node) WHERE site NOT NULL)"
#define UNUSED_FRAMES                                                                             \
    "FROM main.frame WHERE id NOT IN (WITH RECURSIVE used (id) AS (SELECT frame FROM main.site "  \
    "UNION SELECT parent FROM main.frame JOIN used USING (id)) SELECT id FROM used WHERE id NOT " \
    "NULL)"

static void mark(struct map *marks, struct rows *rows, const char *sql)
{
    sqlite3_stmt *statement = rows_prepare(rows, sql);
    while (statement && sqlite3_step(statement) == SQLITE_ROW)
        map_put(marks, (uint64_t)sqlite3_column_int64(statement, 0), 1);
    sqlite3_finalize(statement);
}

void shelf_take_unused(struct shelf *shelf, struct rows *rows)
{
    if (!shelf->has_tables)
        rows_execute(rows, "PRAGMA temp_store = MEMORY;"
                           "CREATE TEMP TABLE shelved_site AS SELECT * FROM main.site WHERE 0;"
                           "CREATE TEMP TABLE shelved_frame AS SELECT * FROM main.frame WHERE 0;"
                           "CREATE INDEX shelved_site_id ON shelved_site (id);"
                           "CREATE INDEX shelved_frame_id ON shelved_frame (id)");
    shelf->has_tables = true;
    mark(&shelf->sites, rows, "SELECT id " UNUSED_SITES);
    rows_execute(rows, "INSERT INTO shelved_site SELECT * " UNUSED_SITES "; DELETE " UNUSED_SITES);
    mark(&shelf->frames, rows, "SELECT id " UNUSED_FRAMES);
    rows_execute(rows,
                 "INSERT INTO shelved_frame SELECT * " UNUSED_FRAMES "; DELETE " UNUSED_FRAMES);
}

/* Returns the frame that the row names in `column`, or 0. */
static uint32_t put_back(struct rows *rows, const char *table, const char *column, uint32_t id)
{
    char *sql = text_format("INSERT INTO main.%s SELECT * FROM shelved_%s WHERE id = %" PRIu32
                            "; DELETE FROM shelved_%s WHERE id = %" PRIu32,
                            table, table, id, table, id);
    rows_execute(rows, sql);
    free(sql);
    sql = text_format("SELECT %s FROM main.%s WHERE id = %" PRIu32, column, table, id);
    sqlite3_stmt *statement = rows_prepare(rows, sql);
    free(sql);
    bool has_row = statement && sqlite3_step(statement) == SQLITE_ROW;
    uint32_t frame = has_row ? (uint32_t)sqlite3_column_int64(statement, 0) : 0;
    sqlite3_finalize(statement);
    return frame;
}

void shelf_need_frame(struct shelf *shelf, struct rows *rows, uint32_t id)
{
    for (; shelf->has_tables && map_get(&shelf->frames, id) == 1;
         id = put_back(rows, "frame", "parent", id))
        map_put(&shelf->frames, id, 0);
}

void shelf_need_site(struct shelf *shelf, struct rows *rows, uint32_t id)
{
    if (!shelf->has_tables || map_get(&shelf->sites, id) != 1)
        return;
    map_put(&shelf->sites, id, 0);
    shelf_need_frame(shelf, rows, put_back(rows, "site", "frame", id));
}
