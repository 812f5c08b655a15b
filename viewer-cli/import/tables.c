#include "viewer-cli/import/tables.h"

#include "base/progress.h"
#include "schema/reader.h"
#include "viewer-cli/import/foreign_write.h"

#include <string.h>

enum {
    LATEST_VERSION = 9
};

/* A view is no table, and so is never run. */
static bool exists(sqlite3 *database, const char *table, const char *column)
{
    return sqlite3_table_column_metadata(database, NULL, table, column, NULL, NULL, NULL, NULL,
                                         NULL) == SQLITE_OK;
}

/* A table may go by a name with a version, such as NVTX_EVENTS_V2. Returns the newest as a new
 * string, or NULL. */
static char *find_table(sqlite3 *database, const char *table)
{
    for (int version = LATEST_VERSION; version >= 0; version--) {
        char *name = version ? text_format("%s_V%d", table, version) : text_copy(table);
        if (exists(database, name, NULL))
            return name;
        free(name);
    }
    return NULL;
}

static char *query_for(sqlite3 *database, const char *table, const char *columns)
{
    sqlite3_str *query = sqlite3_str_new(NULL);
    char *copy = text_copy(columns);
    for (char *rest = copy, *column; (column = strsep(&rest, " "));) {
        sqlite3_str_appendall(query, column == copy ? "SELECT " : ", ");
        sqlite3_str_appendf(query, exists(database, table, column) ? "\"%s\"" : "NULL", column);
    }
    free(copy);
    sqlite3_str_appendf(query, " FROM %s", table);
    return memory_require(sqlite3_str_finish(query));
}

void tables_each(struct tables *tables, const char *table, const char *columns,
                 void (*take)(struct tables *tables))
{
    char *name = tables->has_failed ? NULL : find_table(tables->database, table);
    if (!name)
        return;
    char *query = query_for(tables->database, name, columns);
    free(name);
    int status = sqlite3_prepare_v2(tables->database, query, -1, &tables->row, NULL);
    for (int64_t rows = 0; (status == SQLITE_OK || status == SQLITE_ROW) &&
                           (status = sqlite3_step(tables->row)) == SQLITE_ROW;
         rows++) {
        if (rows % 4096 == 0)
            progress_show("reading", 0, 0);
        tables->column = 0;
        take(tables);
    }
    tables->has_failed = status != SQLITE_DONE && !reader_fail(tables->database, tables->error);
    sqlite3_finalize(tables->row);
    sqlite3_free(query);
}

int64_t tables_integer(struct tables *tables)
{
    return sqlite3_column_int64(tables->row, tables->column++);
}

uint32_t tables_id(struct tables *tables)
{
    return (uint32_t)tables_integer(tables);
}

uint32_t tables_known_id(struct tables *tables)
{
    uint32_t id = tables_id(tables);
    return id == UINT32_MAX ? 0 : id;
}

const char *tables_text(struct tables *tables)
{
    const char *text = (const char *)sqlite3_column_text(tables->row, tables->column++);
    return text ? text : "";
}

bool tables_next_is_null(const struct tables *tables)
{
    return sqlite3_column_type(tables->row, tables->column) == SQLITE_NULL;
}

void tables_add_string(struct tables *tables)
{
    uint64_t id = (uint64_t)tables_integer(tables);
    map_put(&tables->strings, id, foreign_text(&tables->foreign, tables_text(tables)));
}

const char *tables_string(struct tables *tables)
{
    bool is_null = tables_next_is_null(tables);
    uint32_t number = map_get(&tables->strings, (uint64_t)tables_integer(tables));
    return is_null || number == NONE ? "" : intern_get(&tables->foreign.texts, number);
}

struct record_op tables_op(struct tables *tables, uint32_t *node)
{
    struct record_op op = {.start_ns = tables_integer(tables), .channel = CHANNEL_UNKNOWN};
    op.end_ns = tables_integer(tables);
    uint32_t *const ids[] = {&op.correlation, &op.device, &op.context, &op.stream, &op.graph};
    for (size_t i = 0; i < COUNT_OF(ids); i++)
        *ids[i] = tables_id(tables);
    uint64_t node_id = (uint64_t)tables_integer(tables);
    op.graph = op.graph ? op.graph : (uint32_t)(node_id >> 32);
    *node = (uint32_t)node_id;
    return op;
}

struct record_kernel tables_kernel(struct tables *tables)
{
    struct record_kernel kernel = {0};
    kernel.op = tables_op(tables, &kernel.node);
    uint32_t *const sizes[] = {&kernel.grid[0],
                               &kernel.grid[1],
                               &kernel.grid[2],
                               &kernel.block[0],
                               &kernel.block[1],
                               &kernel.block[2],
                               &kernel.registers,
                               &kernel.static_shared_bytes,
                               &kernel.dynamic_shared_bytes,
                               &kernel.local_bytes,
                               &kernel.shared_config_bytes};
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        if (tables_next_is_null(tables))
            kernel.flags |= sizes[i] == &kernel.static_shared_bytes ? KERNEL_LACKS_SHARED
                            : sizes[i] == &kernel.local_bytes       ? KERNEL_LACKS_LOCAL
                                                                    : 0;
        *sizes[i] = tables_id(tables);
    }
    kernel.local_total_bytes = (uint64_t)tables_integer(tables);
    return kernel;
}

bool tables_finish(struct tables *tables, struct writer *writer, const char *lacks)
{
    if (!tables->has_failed) {
        foreign_write(&tables->foreign, writer);
        foreign_note_lacks(&tables->foreign, writer, lacks);
    }
    foreign_free(&tables->foreign);
    map_free(&tables->strings);
    return !tables->has_failed;
}
