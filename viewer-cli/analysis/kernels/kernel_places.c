#include "viewer-cli/analysis/kernels/kernel_places.h"

#include "viewer-cli/analysis/kernels/module_lines.h"
#include "viewer-cli/analysis/measure/ranges.h"
#include "viewer-cli/model/origins.h"

enum {
    SPLIT_FRACTION = 5, /* a choice: a line with this part of the time is too coarse an answer */
};

const char *const grouping_names[GROUPING_COUNT] = {"line", "function", "operator", "module"};

/* What a stack tells of its kernels. */
struct kernel_code {
    bool is_known;
    enum kernel_part part_of;
    const char *work; /* an operator's or a node's name, or NULL */
    uint32_t module;  /* a frame, or NONE */
};

struct kernel {
    const struct model *model;
    uint32_t op;
    struct trace_place at;
    struct kernel_code code;
};

static const char *kept_name(struct kernel_places *places, const char *function)
{
    char *name = frame_plain_name(function);
    const char *kept = intern_get(&places->names, intern_text(&places->names, name, NULL));
    free(name);
    return kept;
}

static void set_work(struct kernel_code *code, struct kernel_places *places, const char *function,
                     enum frame_kind kind)
{
    code->work = kept_name(places, function);
    code->part_of = kind == KIND_NODE ? PART_OF_BACKWARD : code->part_of;
}

/* An optimizer may call a closure that runs the whole step, so the innermost role counts. */
static enum kernel_part part_of_stack(const struct trace *trace, uint32_t frame)
{
    for (; frame != NONE; frame = trace->frames.items[frame].parent) {
        const struct trace_frame *row = &trace->frames.items[frame];
        unsigned roles = frame_roles(row, FRAME_BACKWARD | FRAME_OPTIMIZER | FRAME_FORWARD);
        if (roles & FRAME_BACKWARD)
            return PART_OF_BACKWARD;
        if (row->is_own || roles & FRAME_FORWARD)
            break;
        if (roles & FRAME_OPTIMIZER && frame_kind(row) != KIND_PLUMBING)
            return PART_OF_OPTIMIZER;
    }
    return PART_OF_OTHER;
}

static struct kernel_code code_of(struct kernel_places *places, const struct model *model,
                                  uint32_t frame)
{
    if (frame == NONE)
        return (struct kernel_code){.module = NONE};
    struct kernel_code *code = &places->codes[frame];
    if (!code->is_known) {
        *code = (struct kernel_code){.is_known = true,
                                     .part_of = part_of_stack(model->trace, frame),
                                     .module = origin_module(model, frame)};
        uint32_t work = origin_work(model, frame);
        if (work != NONE)
            set_work(code, places, model->trace->frames.items[work].function,
                     model->frames[work].kind);
    }
    return *code;
}

/* The trace keeps each text once, as `names` does, so equal texts have one address. */
static uint32_t row_of(struct kernel_places *places, struct kernel_place row)
{
    struct trace_site *place = &row.place;
    if (places->by == BY_FUNCTION && place->function && *place->function)
        *place = (struct trace_site){.function = place->function,
                                     .file = place->file,
                                     .module = place->module,
                                     .source = ""};
    const uintptr_t key[] = {(uintptr_t)place->function,
                             (uintptr_t)place->file,
                             (uintptr_t)place->module,
                             (uintptr_t)(place->line + place->offset),
                             (uintptr_t)row.name,
                             row.part_of,
                             row.whole};
    bool is_new;
    uint32_t number = intern_bytes(&places->keys, key, sizeof key, &is_new);
    if (is_new)
        array_push(&places->rows, row);
    return number;
}

static void count_within(struct kernel_places *places, uint32_t number, const struct kernel *kernel)
{
    struct kernel_place *row = &places->rows.items[number];
    if (row->last_kernel != places->kernels)
        row->within_ns += trace_length_of(kernel->model->trace, kernel->op);
    row->last_kernel = places->kernels;
}

static void count_in(struct kernel_places *places, uint32_t number, const struct kernel *kernel)
{
    struct kernel_place *row = &places->rows.items[number];
    int64_t length_ns = trace_length_of(kernel->model->trace, kernel->op);
    row->total_ns += length_ns;
    if (!row->count++ || length_ns > row->longest.end_ns - row->longest.start_ns)
        row->longest = kernel->model->trace->ops.items[kernel->op];
    count_within(places, number, kernel);
}

static void count_in_callers(struct kernel_places *places, uint32_t whole,
                             const struct kernel *kernel)
{
    const struct trace *trace = kernel->model->trace;
    for (uint32_t at = kernel->at.frame; at != NONE; at = trace->frames.items[at].parent) {
        const struct trace_frame *frame = &trace->frames.items[at];
        whole = frame->is_own ? NONE : whole;
        bool is_library = whole != NONE && kernel->model->frames[at].library == at;
        if (*frame->function && (frame->is_own || is_library))
            count_within(places,
                         row_of(places, (struct kernel_place){.place = site_of_frame(trace, at),
                                                              .whole = whole}),
                         kernel);
    }
}

/* It counts both for the user's line and for a part of that. One of the two is dropped at the end,
 * once the line's share is known. */
static void add_by_place(struct kernel_places *places, const struct kernel *kernel)
{
    const struct trace *trace = kernel->model->trace;
    struct trace_place at = kernel->at;
    struct trace_site site = at.site == NONE ? (struct trace_site){0} : trace->sites.items[at.site];
    uint32_t library = at.frame == NONE ? NONE : kernel->model->frames[at.frame].library;
    if (library != NONE && frames_own(trace, at.frame) == NONE) {
        site = site_of_frame(trace, library);
        library = NONE;
    }
    uint32_t whole =
        row_of(places, (struct kernel_place){.place = site,
                                             .part_of = site.function ? PART_OF_OTHER
                                                                      : kernel->code.part_of,
                                             .whole = NONE});
    bool has_node = places->by == BY_LINE && kernel->code.part_of == PART_OF_BACKWARD && site.line;
    count_in(places, whole, kernel);
    count_in(places,
             row_of(places, (struct kernel_place){.place = site_of_frame(trace, library),
                                                  .name = has_node ? kernel->code.work : NULL,
                                                  .whole = whole}),
             kernel);
    if (places->by == BY_FUNCTION)
        count_in_callers(places, whole, kernel);
}

/* No stack shows which module a backward kernel is for, so its node stands in. Between nodes,
 * autograd itself calls operators, to sum gradients. */
static void add_by_name(struct kernel_places *places, const struct kernel *kernel)
{
    const struct trace *trace = kernel->model->trace;
    const struct kernel_code *code = &kernel->code;
    struct kernel_place row = {.whole = NONE};
    bool is_backward = code->part_of == PART_OF_BACKWARD;
    if (places->by == BY_OPERATOR || is_backward) {
        row.name = code->work;
    } else if (code->module != NONE && kernel->model->frames[code->module].kind == KIND_CLASS) {
        row.name = kept_name(places, trace->frames.items[code->module].function);
    } else if (code->module != NONE && *trace->frames.items[code->module].class_name) {
        row.name = trace->frames.items[code->module].class_name;
        row.place = site_of_frame(trace, code->module);
        row.place.line = 0;
    } else if (code->module != NONE) {
        row.place = site_of_frame(trace, code->module);
        row.place.line = places->spans[code->module].first;
        row.last_line = places->spans[code->module].last;
    }
    bool is_named = row.name || row.place.function;
    row.part_of = is_named && !is_backward ? PART_OF_OTHER : code->part_of;
    if (is_named && (places->by == BY_OPERATOR || !is_backward))
        places->named_ns += trace_length_of(trace, kernel->op);
    count_in(places, row_of(places, row), kernel);
}

static enum frame_kind kind_of_name(const char *name)
{
    return frame_kind(&(struct trace_frame){.function = name, .file = "", .module = ""});
}

/* PyTorch's emit_nvtx makes a range of each operator. Those inside another are its means. */
static void index_operator_ranges(struct range_index *index, const struct model *model)
{
    const struct trace *trace = model->trace;
    bool *included = memory_zeroed(trace->ranges.count, sizeof *included);
    uint32_t *open = indices_of_none(trace->threads.count);
    struct map kinds = {0};
    for (uint32_t at = 0; at < trace->ranges.count; at++) {
        const struct trace_range *range = &trace->ranges.items[at];
        if (map_get(&kinds, range->name) == NONE)
            map_put(&kinds, range->name, kind_of_name(trace->names.items[range->name].text));
        uint32_t kind = map_get(&kinds, range->name);
        uint32_t *outer = &open[range->thread];
        included[at] = (kind == KIND_OPERATOR || kind == KIND_NODE) &&
                       (*outer == NONE || range->end_ns > trace->ranges.items[*outer].end_ns);
        *outer = included[at] ? at : *outer;
    }
    ranges_index(index, model, included);
    map_free(&kinds);
    free(open);
    free(included);
}

static struct kernel describe(struct kernel_places *places, const struct range_index *ranges,
                              uint32_t op)
{
    const struct trace *trace = ranges->model->trace;
    struct kernel kernel = {.model = ranges->model, .op = op, .at = trace_place_of(trace, op)};
    kernel.code = code_of(places, kernel.model, kernel.at.frame);
    uint32_t range = kernel.code.work ? NONE : ranges_of_op(ranges, op);
    if (range != NONE) {
        const char *name = trace->names.items[trace->ranges.items[range].name].text;
        set_work(&kernel.code, places, name, kind_of_name(name));
    }
    if (kernel.at.site == NONE && trace->ops.items[op].call == NONE)
        kernel.code.part_of = PART_OF_UNRECORDED;
    else if (!kernel.code.part_of && trace_placement_of(trace, op)->in_graph &&
             trace_placement_of(trace, op)->site == NONE)
        kernel.code.part_of = PART_OF_GRAPH;
    return kernel;
}

void kernel_places_add(void *context, const struct segment *segment)
{
    struct kernel_places *places = context;
    const struct model *model = segment->model;
    const struct trace *trace = model->trace;
    if (!places->codes) {
        places->codes = memory_zeroed(trace->frames.count, sizeof *places->codes);
        places->spans = places->by == BY_MODULE ? module_lines_find(model) : NULL;
    }
    struct range_index ranges;
    index_operator_ranges(&ranges, model);
    for (uint32_t op = segment->first_op; op < segment->end_op; op++) {
        if (!segment->selected[op] || trace_op_config_of(trace, op)->kind != OP_KERNEL)
            continue;
        struct kernel kernel = describe(places, &ranges, op);
        places->kernels++;
        places->total_ns += trace_length_of(trace, op);
        if (kernel.code.part_of == PART_OF_BACKWARD && !kernel.code.work)
            places->nameless_backward_ns += trace_length_of(trace, op);
        if (places->by == BY_LINE || places->by == BY_FUNCTION)
            add_by_place(places, &kernel);
        else
            add_by_name(places, &kernel);
    }
    ranges_free(&ranges);
}

/* Returns a new array by row: the user's lines that are split. */
static bool *find_split(const struct kernel_places *places)
{
    bool *is_split = memory_zeroed(places->rows.count, sizeof *is_split);
    array_each (row, &places->rows) {
        const struct kernel_place *whole =
            row->whole == NONE ? NULL : &places->rows.items[row->whole];
        if (whole && row->count && row->count < whole->count &&
            SPLIT_FRACTION * whole->total_ns >= places->total_ns)
            is_split[row->whole] = true;
    }
    return is_split;
}

/* A line that is split keeps only what no part of it names. A whole comes before its parts. */
static void settle_parts(struct kernel_places *places)
{
    bool *is_split = find_split(places);
    array_each (row, &places->rows) {
        if (is_split[row - places->rows.items])
            row->count = row->total_ns = 0;
        if (row->whole == NONE)
            continue;
        struct kernel_place *whole = &places->rows.items[row->whole];
        bool is_rest = !row->place.function && !row->name;
        if (is_split[row->whole] && is_rest) {
            whole->count = row->count;
            whole->total_ns = row->total_ns;
            whole->longest = row->longest;
        }
        if (!is_split[row->whole] || is_rest)
            row->last_kernel = 0;
        else if (row->place.function)
            row->under = whole->place;
        else
            row->place = whole->place;
    }
    free(is_split);
}

static int compare_rows(const void *left, const void *right)
{
    const struct kernel_place *a = left;
    const struct kernel_place *b = right;
    int order = compare64(b->total_ns, a->total_ns);
    order = order ? order : compare64(b->within_ns, a->within_ns);
    return order ? order : compare64(a->last_kernel, b->last_kernel);
}

void kernel_places_finish(struct kernel_places *places)
{
    settle_parts(places);
    size_t kept = 0;
    array_each (row, &places->rows) {
        row->within_ns = places->by == BY_FUNCTION ? row->within_ns : row->total_ns;
        if (row->last_kernel && (row->count || places->by == BY_FUNCTION))
            places->rows.items[kept++] = *row;
    }
    places->rows.count = kept;
    array_sort(&places->rows, compare_rows);
}

void kernel_places_free(struct kernel_places *places)
{
    array_free(&places->rows);
    intern_free(&places->keys);
    intern_free(&places->names);
    free(places->codes);
    free(places->spans);
}
