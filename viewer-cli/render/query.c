#include "viewer-cli/render/query.h"

#include "viewer-cli/render/common.h"
#include "viewer-cli/render/json.h"
#include "viewer-cli/render/table.h"
#include "viewer-cli/render/text.h"

#include <unistd.h>

static const char *text_of(sqlite3_value *value)
{
    const unsigned char *text = sqlite3_value_text(value);
    return text ? (const char *)text : "";
}

void render_query_text(const struct query_result *result, const struct health *health)
{
    render_health_aside(health);
    size_t columns = result->columns.count;
    bool is_aligned = isatty(STDOUT_FILENO);
    struct table_text table = {"l", columns};
    for (size_t i = 0; columns && i < columns + result->values.count; i++) {
        const char *text =
            i < columns ? result->columns.items[i] : text_of(result->values.items[i - columns]);
        if (is_aligned) {
            table_cell(&table, text);
        } else {
            text_styled(stdout, STYLE_PLAIN, text);
            fputc((i + 1) % columns ? '\t' : '\n', stdout);
        }
    }
    if (is_aligned)
        table_print(&table, 0);
}

static void value_json(const char *key, sqlite3_value *value)
{
    int type = sqlite3_value_type(value);
    if (type == SQLITE_INTEGER)
        json_int(key, sqlite3_value_int64(value));
    else if (type == SQLITE_FLOAT)
        json_real(key, sqlite3_value_double(value));
    else
        json_text(key, type == SQLITE_NULL ? NULL : text_of(value));
}

void render_query_json(const struct query_result *result, const struct health *health)
{
    size_t columns = result->columns.count;
    json_begin();
    render_health_json(health);
    json_array("columns");
    array_each (column, &result->columns)
        json_text(NULL, *column);
    json_array_end();
    json_array("rows");
    for (size_t first = 0; first < result->values.count; first += columns) {
        json_array(NULL);
        for (size_t column = 0; column < columns; column++)
            value_json(NULL, result->values.items[first + column]);
        json_array_end();
    }
    json_array_end();
    json_end();
}
