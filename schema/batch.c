#include "schema/batch.h"

struct table_view {
    sqlite3_vtab base;
    const struct batch *batch;
};

struct cursor {
    sqlite3_vtab_cursor base;
    const struct batch *batch;
    int row;
};

static int on_connect(sqlite3 *database, void *batch, int count, const char *const *arguments,
                      sqlite3_vtab **table, char **message)
{
    (void)count, (void)arguments, (void)message;
    int status =
        sqlite3_declare_vtab(database, "CREATE TABLE batch (id, a, b, c, d, e, f, g, h, i, j)");
    if (status != SQLITE_OK)
        return status;
    struct table_view *view = memory_zeroed(1, sizeof *view);
    view->batch = batch;
    *table = &view->base;
    return SQLITE_OK;
}

static int on_disconnect(sqlite3_vtab *table)
{
    free(table);
    return SQLITE_OK;
}

static int on_best_index(sqlite3_vtab *table, sqlite3_index_info *plan)
{
    (void)table, (void)plan;
    return SQLITE_OK;
}

static int on_open(sqlite3_vtab *table, sqlite3_vtab_cursor **result)
{
    struct cursor *cursor = memory_zeroed(1, sizeof *cursor);
    cursor->batch = ((struct table_view *)table)->batch;
    *result = &cursor->base;
    return SQLITE_OK;
}

static int on_close(sqlite3_vtab_cursor *cursor)
{
    free(cursor);
    return SQLITE_OK;
}

static int on_filter(sqlite3_vtab_cursor *cursor, int plan, const char *text, int count,
                     sqlite3_value **values)
{
    (void)plan, (void)text, (void)count, (void)values;
    ((struct cursor *)cursor)->row = 0;
    return SQLITE_OK;
}

static int on_next(sqlite3_vtab_cursor *cursor)
{
    ((struct cursor *)cursor)->row++;
    return SQLITE_OK;
}

static int on_end(sqlite3_vtab_cursor *base)
{
    const struct cursor *cursor = (struct cursor *)base;
    return cursor->row >= cursor->batch->count;
}

static int on_column(sqlite3_vtab_cursor *base, sqlite3_context *result, int column)
{
    const struct cursor *cursor = (struct cursor *)base;
    struct cell cell = column ? cursor->batch->cells[cursor->row][column - 1]
                              : cell_if(!cursor->row, cursor->batch->first_id);
    if (cell.type == SQLITE_INTEGER)
        sqlite3_result_int64(result, cell.integer);
    else if (cell.type == SQLITE_TEXT)
        sqlite3_result_text(result, cell.text, -1, SQLITE_STATIC);
    return SQLITE_OK;
}

bool batch_expose(struct batch *batch, sqlite3 *database, const char *name)
{
    static const sqlite3_module module = {.xConnect = on_connect,
                                          .xBestIndex = on_best_index,
                                          .xDisconnect = on_disconnect,
                                          .xOpen = on_open,
                                          .xClose = on_close,
                                          .xFilter = on_filter,
                                          .xNext = on_next,
                                          .xEof = on_end,
                                          .xColumn = on_column};
    return sqlite3_create_module(database, name, batch ? &module : NULL, batch) == SQLITE_OK;
}
