#include "viewer-cli/render/answers/query.h"

#include "viewer-cli/render/output/json.h"
#include "viewer-cli/render/output/table.h"
#include "viewer-cli/render/output/text.h"
#include "viewer-cli/render/phrases/common.h"

#include <unistd.h>

static const char *text_of(sqlite3_value *value)
{
    const unsigned char *text = sqlite3_value_text(value);
    return text ? (const char *)text : "";
}

static void print_batch(const struct query_result *result, bool is_aligned, bool with_heading)
{
    size_t columns = result->columns.count;
    struct table_text table = {.alignment = "l", .columns = columns};
    for (size_t i = with_heading ? 0 : columns; columns && i < columns + result->values.count;
         i++) {
        const char *text =
            i < columns ? result->columns.items[i] : text_of(result->values.items[i - columns]);
        if (is_aligned) {
            table_cell(&table, text);
        } else {
            text_styled(stdout, STYLE_PLAIN, text);
            fputc_unlocked((i + 1) % columns ? '\t' : '\n', stdout);
        }
    }
    if (is_aligned)
        table_print(&table, 0);
}

bool render_query_text(struct query_result *result, const struct health *health,
                       struct error *error)
{
    render_health_aside(health);
    bool is_aligned = isatty(STDOUT_FILENO);
    print_batch(result, is_aligned, true);
    while (result->has_more && !ferror(stdout)) {
        bool ok = query_fetch(result, error);
        print_batch(result, is_aligned, is_aligned);
        if (!ok)
            return false;
    }
    return true;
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

static void batch_json(const struct query_result *result)
{
    for (size_t first = 0; first < result->values.count; first += result->columns.count) {
        json_array(NULL);
        for (size_t column = 0; column < result->columns.count; column++)
            value_json(NULL, result->values.items[first + column]);
        json_array_end();
    }
}

bool render_query_json(struct query_result *result, const struct health *health,
                       struct error *error)
{
    json_begin();
    render_health_json(health);
    json_array("columns");
    array_each (column, &result->columns)
        json_text(NULL, *column);
    json_array_end();
    json_array("rows");
    batch_json(result);
    bool ok = true;
    while (ok && result->has_more && !ferror(stdout)) {
        ok = query_fetch(result, error);
        batch_json(result);
    }
    json_array_end();
    if (ok)
        json_end();
    return ok;
}
