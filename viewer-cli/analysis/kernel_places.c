#include "viewer-cli/analysis/kernel_places.h"

#include "base/intern.h"
#include "base/number.h"
#include "viewer-cli/model/frames.h"

struct grouper {
    const struct trace *trace;
    struct intern keys;
    struct kernel_places places;
};

/* The trace keeps each text once, so equal texts have one address. */
static struct kernel_place *row_of(struct grouper *grouper, struct trace_site place)
{
    if (grouper->places.is_by_function && place.function && *place.function)
        place = (struct trace_site){place.function, place.file, place.module, ""};
    const uintptr_t key[] = {(uintptr_t)place.function, (uintptr_t)place.file,
                             (uintptr_t)place.module, (uintptr_t)(place.line + place.offset)};
    bool is_new;
    uint32_t number = intern_bytes(&grouper->keys, key, sizeof key, &is_new);
    if (is_new)
        array_push(&grouper->places.rows, (struct kernel_place){place, .longest = NONE, NONE});
    return &grouper->places.rows.items[number];
}

static void add_kernel(struct grouper *grouper, uint32_t op)
{
    const struct trace *trace = grouper->trace;
    struct trace_place at = trace_place_of(trace, op);
    int64_t length_ns = trace_length_of(trace, op);
    struct kernel_place *row =
        row_of(grouper, at.site == NONE ? (struct trace_site){0} : trace->sites.items[at.site]);
    grouper->places.total_ns += length_ns;
    row->count++;
    row->total_ns += length_ns;
    row->within_ns += length_ns;
    row->last_op = op;
    if (row->longest == NONE || length_ns > trace_length_of(trace, row->longest))
        row->longest = op;
    for (uint32_t own = frames_own(trace, at.frame); grouper->places.is_by_function && own != NONE;
         own = frames_own(trace, trace->frames.items[own].parent)) {
        const struct trace_frame *frame = &trace->frames.items[own];
        if (!*frame->function)
            continue;
        row = row_of(grouper, (struct trace_site){frame->function, frame->file, frame->module});
        row->within_ns += row->last_op == op ? 0 : length_ns;
        row->last_op = op;
    }
}

static int compare_rows(const void *left, const void *right)
{
    const struct kernel_place *a = left;
    const struct kernel_place *b = right;
    int order = compare64(b->total_ns, a->total_ns);
    order = order ? order : compare64(b->within_ns, a->within_ns);
    return order ? order : compare64(a->last_op, b->last_op);
}

struct kernel_places kernel_places_find(const struct trace *trace, const bool *selected,
                                        bool by_function)
{
    struct grouper grouper = {trace, .places.is_by_function = by_function};
    for (uint32_t op = 0; op < trace->ops.count; op++)
        if (selected[op] && trace_shape_of(trace, op)->kind == OP_KERNEL)
            add_kernel(&grouper, op);
    array_sort(&grouper.places.rows, compare_rows);
    intern_free(&grouper.keys);
    return grouper.places;
}
