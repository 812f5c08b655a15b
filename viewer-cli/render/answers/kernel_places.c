#include "viewer-cli/render/answers/kernel_places.h"

#include "viewer-cli/analysis/waits/sites.h"
#include "viewer-cli/render/output/json.h"
#include "viewer-cli/render/output/table.h"
#include "viewer-cli/render/output/text.h"
#include "viewer-cli/render/output/words.h"
#include "viewer-cli/render/phrases/places.h"

#include <inttypes.h>

enum {
    CODE_WIDTH = 50,
    NAME_WIDTH = 40,
    NOTED_FRACTION = 10, /* a choice: so much of the time is worth a note */
};

static const struct {
    const char *word, *row;
} parts[] = {
    [PART_OF_OTHER] = {.word = NULL},
    [PART_OF_BACKWARD] = {.word = "backward", .row = "(backward pass)"},
    [PART_OF_OPTIMIZER] = {.word = "optimizer", .row = "(optimizer)"},
    [PART_OF_GRAPH] = {.word = "graph", .row = "(graph, capture not recorded)"},
    [PART_OF_UNRECORDED] = {.word = "unrecorded", .row = "(launch not recorded)"},
};

static const char *unnamed_text(enum grouping by, enum kernel_part part_of)
{
    if (parts[part_of].row)
        return parts[part_of].row;
    if (by == BY_OPERATOR)
        return "(no operator)";
    return by == BY_MODULE ? "(no module)" : "(no stack)";
}

/* Returns a new string. */
static char *text_with_file(enum grouping by, const struct kernel_place *row, const char *file)
{
    struct trace_site place = row->place;
    place.file = file;
    if (by == BY_FUNCTION && *place.function && *file)
        return text_format("%s in %s", place.function, file);
    if (row->last_line > place.line)
        return text_format("%s:%" PRId64 "-%" PRId64 " in %s", file, place.line, row->last_line,
                           place.function);
    if (row->name)
        return text_format("%s:%" PRId64 ", %s", file, place.line, row->name);
    return *file || *place.module ? site_text(&place) : frame_plain_name(place.function);
}

/* Returns a new string. A long path loses its front, by folders if that will do, so that the line
 * shows. */
static char *row_text(enum grouping by, const struct kernel_place *row)
{
    if (!row->place.function && !row->name)
        return text_copy(unnamed_text(by, row->part_of));
    bool is_backward =
        row->part_of == PART_OF_BACKWARD && row->name && !strstr(row->name, "Backward");
    if (!row->place.function || (by == BY_MODULE && row->name))
        return text_format("%s%s", row->name, is_backward ? " (backward pass)" : "");
    char *text = text_with_file(by, row, row->place.file);
    for (const char *rest = row->place.file;
         strlen(text) > CODE_WIDTH && (rest = strchr(rest, '/'));) {
        free(text);
        text = text_with_file(by, row, ++rest);
    }
    if (strlen(text) <= CODE_WIDTH || by == BY_FUNCTION || !row->place.line ||
        strcspn(text, ":") < CODE_WIDTH / 2 + strlen("..."))
        return text;
    const char *tail = text + strcspn(text, ":") - CODE_WIDTH / 2;
    while ((*tail & 0xc0) == 0x80) /* inside a character */
        tail++;
    char *cut = text_format("...%s", tail);
    free(text);
    return cut;
}

static void add_row(struct table_text *table, const struct trace *trace,
                    const struct kernel_places *places, const struct kernel_place *row)
{
    char *place = row_text(places->by, row);
    table_cell(table, words_duration(row->total_ns).text);
    table_cell(table, words_share(row->total_ns, places->total_ns).text);
    table_cell(table, words_of("%" PRId64, row->count).text);
    if (places->by == BY_FUNCTION)
        table_cell(table, words_share(row->within_ns, places->total_ns).text);
    table_cell(table, words_cut(place, CODE_WIDTH).text);
    table_cell(table, !row->count
                          ? ""
                          : words_cut(words_op_row(trace, &row->longest).text, NAME_WIDTH).text);
    free(place);
}

/* Once for each of the user's lines that was split. */
static void print_callers(const struct kernel_places *places, size_t shown)
{
    struct map said = {0};
    for (const struct kernel_place *row = places->rows.items; row < places->rows.items + shown;
         row++) {
        size_t known = said.count;
        if (!row->under.function || map_number(&said, row->whole) < known)
            continue;
        char *under = row_text(places->by, &(struct kernel_place){.place = row->under});
        text_wrapped(STYLE_FAINT, "note: ", "%s is split into the libraries' %ss under it", under,
                     grouping_names[places->by]);
        free(under);
    }
    map_free(&said);
}

/* Returns NULL if the trace has what the grouping needs. */
static const char *what_is_missing(const struct trace *trace, const struct kernel_places *places)
{
    bool is_imported = false;
    bool has_python = frames_have_python(trace);
    array_each (process, &trace->processes)
        is_imported |= process->is_imported;
    bool is_by_place = places->by == BY_LINE || places->by == BY_FUNCTION;
    if (is_by_place && !places->rows.items->place.function && !places->rows.items->part_of)
        return "these launches have no stacks. \"ktrace run\" records them, and so does "
               "torch.profiler "
               "with with_stack=True";
    if (is_by_place || places->named_ns)
        return is_imported || places->by == BY_FUNCTION ||
                       NOTED_FRACTION * places->nameless_backward_ns <= places->total_ns
                   ? NULL
                   : "the backward pass is not split by autograd node, since its stacks show none. "
                     "Record again with this version of ktrace, which keeps the native frames "
                     "under "
                     "Python's lines";
    if (is_imported && places->by == BY_OPERATOR)
        return "this trace names no operators of PyTorch. Record with \"ktrace run\", or give "
               "torch.profiler the CPU's activity too, or run nsys under "
               "torch.autograd.profiler.emit_nvtx()";
    if (is_imported && !has_python)
        return "this trace has no Python stacks, which name the modules. Record with \"ktrace "
               "run\", or give torch.profiler with_stack=True";
    if (places->by == BY_OPERATOR)
        return "no stack shows an operator of PyTorch. If the program uses PyTorch, record it "
               "again "
               "with this version of ktrace, which keeps the native frames under Python's lines. "
               "Otherwise use --by line";
    return "no kernel was launched under the forward of a PyTorch module, or the __call__ of a "
           "flax "
           "module. Compiled code, as that of jax.jit, runs without them; use --by line";
}

void render_kernel_places_text(const struct subject *subject, const struct kernel_places *places,
                               size_t most)
{
    const struct trace *trace = subject->model->trace;
    render_health_text(subject->health);
    if (!places->rows.count) {
        text_line("No kernels in this %s.", subject->is_filtered ? "selection" : "trace");
        return;
    }
    struct table_text table = {.alignment = places->by == BY_FUNCTION ? "rrrrl" : "rrrl"};
    if (places->by == BY_FUNCTION)
        table_row(&table, "total", "share", "count", "with callees", "function", "longest kernel");
    else
        table_row(&table, "total", "share", "count", grouping_names[places->by], "longest kernel");
    size_t shown = places->rows.count < most ? places->rows.count : most;
    for (size_t i = 0; i < shown; i++)
        add_row(&table, trace, places, &places->rows.items[i]);
    table_print(&table, 0);
    if (places->rows.count > most)
        text_line("(and %zu more; see --top)", places->rows.count - most);
    print_callers(places, shown);
    const char *missing = what_is_missing(trace, places);
    if (missing)
        text_wrapped(STYLE_FAINT, "note: ", "%s", missing);
    for (size_t i = 0; places->by == BY_LINE && i < shown; i++)
        if (render_missing_line(trace, &places->rows.items[i].place))
            break;
}

static void text_if_known(const char *key, const char *text)
{
    json_text(key, text && *text ? text : NULL);
}

static void row_json(enum grouping by, const struct kernel_place *row)
{
    json_object(NULL);
    json_text("name", row->name);
    text_if_known("function", row->place.function);
    text_if_known("file", row->place.file);
    text_if_known("module", row->place.module);
    json_int_if("line", row->place.line, row->place.line);
    if (by == BY_MODULE)
        json_int_if("last_line", row->last_line, row->last_line);
    if (by == BY_OPERATOR || by == BY_MODULE) {
        json_text("part_of", parts[row->part_of].word);
    } else {
        char *under =
            row->under.function
                ? text_with_file(by, &(struct kernel_place){.place = row->under}, row->under.file)
                : NULL;
        json_text("under", under);
        free(under);
    }
    json_int("count", row->count);
    json_int("total_ns", row->total_ns);
    json_int("with_callees_ns", row->within_ns);
    json_int_if("longest", row->count, row->longest.id);
    json_object_end();
}

void render_kernel_places_json(const struct subject *subject, const struct kernel_places *places,
                               size_t most)
{
    json_begin();
    render_health_json(subject->health);
    json_array(words_of("%ss", grouping_names[places->by]).text);
    for (size_t i = 0; i < places->rows.count && i < most; i++)
        row_json(places->by, &places->rows.items[i]);
    json_array_end();
    json_text("note", places->rows.count ? what_is_missing(subject->model->trace, places) : NULL);
    json_end();
}
