#include "viewer-cli/render/answers/kernel_places.h"

#include "viewer-cli/analysis/waits/sites.h"
#include "viewer-cli/render/output/json.h"
#include "viewer-cli/render/output/table.h"
#include "viewer-cli/render/output/text.h"
#include "viewer-cli/render/output/words.h"

#include <inttypes.h>

enum {
    CODE_WIDTH = 50,
    NAME_WIDTH = 40,
};

/* Returns a new string. */
static char *place_text(const struct kernel_places *places, const struct trace_site *place)
{
    if (!place->function)
        return text_copy("(no stack)");
    if (places->is_by_function && *place->function && *place->file)
        return text_format("%s in %s", place->function, place->file);
    return site_text(place);
}

static void add_row(struct table_text *table, const struct trace *trace,
                    const struct kernel_places *places, const struct kernel_place *row)
{
    char *place = place_text(places, &row->place);
    table_cell(table, words_duration(row->total_ns).text);
    table_cell(table, words_share(row->total_ns, places->total_ns).text);
    table_cell(table, words_of("%" PRId64, row->count).text);
    if (places->is_by_function)
        table_cell(table, words_share(row->within_ns, places->total_ns).text);
    table_cell(table, words_cut(place, CODE_WIDTH).text);
    table_cell(table, !row->count
                          ? ""
                          : words_cut(words_op_row(trace, &row->longest).text, NAME_WIDTH).text);
    free(place);
}

void render_kernel_places_text(const struct subject *subject, const struct kernel_places *places,
                               size_t most)
{
    render_health_text(subject->health);
    if (!places->rows.count) {
        text_line("No kernels in this %s.", subject->is_filtered ? "selection" : "trace");
        return;
    }
    struct table_text table = {.alignment = places->is_by_function ? "rrrrl" : "rrrl"};
    if (places->is_by_function)
        table_row(&table, "total", "share", "count", "with callees", "function", "longest kernel");
    else
        table_row(&table, "total", "share", "count", "line", "longest kernel");
    for (size_t i = 0; i < places->rows.count && i < most; i++)
        add_row(&table, subject->model->trace, places, &places->rows.items[i]);
    table_print(&table, 0);
    if (places->rows.count > most)
        text_line("(and %zu more; see --top)", places->rows.count - most);
}

static void text_if_known(const char *key, const char *text)
{
    json_text(key, text && *text ? text : NULL);
}

void render_kernel_places_json(const struct subject *subject, const struct kernel_places *places,
                               size_t most)
{
    json_begin();
    render_health_json(subject->health);
    json_array(places->is_by_function ? "functions" : "lines");
    for (size_t i = 0; i < places->rows.count && i < most; i++) {
        const struct kernel_place *row = &places->rows.items[i];
        json_object(NULL);
        text_if_known("function", row->place.function);
        text_if_known("file", row->place.file);
        text_if_known("module", row->place.module);
        json_int_if("line", row->place.line, row->place.line);
        json_int("count", row->count);
        json_int("total_ns", row->total_ns);
        json_int("with_callees_ns", row->within_ns);
        json_int_if("longest", row->count, row->longest.id);
        json_object_end();
    }
    json_array_end();
    json_end();
}
