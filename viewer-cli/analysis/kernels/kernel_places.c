#include "viewer-cli/analysis/kernels/kernel_places.h"

#include "base/intern.h"
#include "base/number.h"
#include "viewer-cli/model/frames.h"

/* The trace keeps each text once, so equal texts have one address. */
static struct kernel_place *row_of(struct kernel_places *places, struct trace_site place)
{
    if (places->is_by_function && place.function && *place.function)
        place = (struct trace_site){
            .function = place.function, .file = place.file, .module = place.module, .source = ""};
    const uintptr_t key[] = {(uintptr_t)place.function, (uintptr_t)place.file,
                             (uintptr_t)place.module, (uintptr_t)(place.line + place.offset)};
    bool is_new;
    uint32_t number = intern_bytes(&places->keys, key, sizeof key, &is_new);
    if (is_new)
        array_push(&places->rows, (struct kernel_place){.place = place});
    return &places->rows.items[number];
}

static void add_kernel(struct kernel_places *places, const struct trace *trace, uint32_t op)
{
    int64_t number = ++places->kernels;
    struct trace_place at = trace_place_of(trace, op);
    int64_t length_ns = trace_length_of(trace, op);
    struct kernel_place *row =
        row_of(places, at.site == NONE ? (struct trace_site){0} : trace->sites.items[at.site]);
    places->total_ns += length_ns;
    row->count++;
    row->total_ns += length_ns;
    row->within_ns += length_ns;
    row->last_kernel = number;
    if (row->count == 1 || length_ns > row->longest.end_ns - row->longest.start_ns)
        row->longest = trace->ops.items[op];
    for (uint32_t own = frames_own(trace, at.frame); places->is_by_function && own != NONE;
         own = frames_own(trace, trace->frames.items[own].parent)) {
        const struct trace_frame *frame = &trace->frames.items[own];
        if (!*frame->function)
            continue;
        row = row_of(places, (struct trace_site){.function = frame->function,
                                                 .file = frame->file,
                                                 .module = frame->module});
        row->within_ns += row->last_kernel == number ? 0 : length_ns;
        row->last_kernel = number;
    }
}

static int compare_rows(const void *left, const void *right)
{
    const struct kernel_place *a = left;
    const struct kernel_place *b = right;
    int order = compare64(b->total_ns, a->total_ns);
    order = order ? order : compare64(b->within_ns, a->within_ns);
    return order ? order : compare64(a->last_kernel, b->last_kernel);
}

void kernel_places_add(void *places, const struct segment *segment)
{
    const struct trace *trace = segment->model->trace;
    for (uint32_t op = segment->first_op; op < segment->end_op; op++)
        if (segment->selected[op] && trace_op_config_of(trace, op)->kind == OP_KERNEL)
            add_kernel(places, trace, op);
}

void kernel_places_finish(struct kernel_places *places)
{
    array_sort(&places->rows, compare_rows);
    intern_free(&places->keys);
}
