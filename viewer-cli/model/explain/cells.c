#include "viewer-cli/model/explain/cells.h"

#include "base/number.h"

enum {
    /* A buffer that one kernel hands to the next is in two sets of arguments. One that is in more,
     * from several streams, may be an input of them all. */
    FEWEST_SETS_OF_AN_INPUT = 3,
};

struct start {
    uint32_t buffer;
    int64_t offset;
};

static int compare_starts(const void *left, const void *right)
{
    const struct start *a = left;
    const struct start *b = right;
    return a->buffer != b->buffer ? compare64(a->buffer, b->buffer)
                                  : compare64(a->offset, b->offset);
}

static uint32_t first_from(const struct start *starts, uint32_t count, struct start wanted)
{
    return (uint32_t)FIRST_NOT(i, count, compare_starts(&starts[i], &wanted) < 0);
}

/* If no kernel names an address inside a buffer, one that names its start may use all of it. */
static void find_spans(struct cells *cells, const struct trace *trace)
{
    ARRAY(struct start) starts = {0};
    for (size_t buffer = 0; trace->window.is_set && buffer < trace->buffers.count; buffer++)
        cells->buffers[buffer].hides_bounds = trace->buffers.items[buffer].has_inner_pointer;
    array_each (region, &trace->regions) {
        if (region->buffer == NONE)
            continue;
        array_push(&starts, (struct start){region->buffer, region->offset});
        cells->buffers[region->buffer].hides_bounds |= !region->bytes && region->offset;
    }
    array_sort(&starts, compare_starts);
    array_each (start, &starts)
        if (!cells->count || compare_starts(start, &starts.items[cells->count - 1]))
            starts.items[cells->count++] = *start;
    array_each (region, &trace->regions) {
        if (region->buffer == NONE)
            continue;
        int64_t bytes = region->bytes                                 ? region->bytes
                        : cells->buffers[region->buffer].hides_bounds ? 1
                                                                      : INT64_MAX;
        int64_t end;
        if (__builtin_add_overflow(region->offset, max64(bytes, 1), &end))
            end = INT64_MAX;
        uint32_t first =
            first_from(starts.items, cells->count, (struct start){region->buffer, region->offset});
        cells->spans[region - trace->regions.items] = (struct cell_span){
            first,
            first_from(starts.items, cells->count, (struct start){region->buffer, end}) - first};
    }
    array_free(&starts);
}

struct users {
    uint32_t sets, first_stream;
    bool has_several_streams, is_output;
};

static void count_user(struct users *users, const struct trace_region *region, uint32_t stream,
                       const struct trace_touch_set *set, bool is_new_set)
{
    if (region->bytes || set->count == 1) {
        /* Copied or filled after a kernel had it, or a kernel's only buffer. */
        users->is_output |= users->sets || !region->bytes;
    } else if (region->access == ACCESS_MAY_WRITE) {
        users->first_stream = users->sets ? users->first_stream : stream;
        users->has_several_streams |= users->first_stream != stream;
        users->sets += is_new_set;
    } else {
        /* A kernel that declares it constant would not be the only one to. */
        users->is_output = true;
    }
}

static void find_inputs(struct cells *cells, const struct trace *trace)
{
    struct users *users = memory_zeroed(trace->buffers.count, sizeof *users);
    for (size_t buffer = 0; trace->window.is_set && buffer < trace->buffers.count; buffer++)
        users[buffer].is_output = trace->buffers.items[buffer].is_output;
    bool *was_seen = memory_zeroed(trace->touch_sets.count, sizeof *was_seen);
    for (uint32_t op = 0; op < trace->ops.count; op++) {
        const struct trace_touch_set *set = trace_touches_of(trace, op);
        if (!set)
            continue;
        for (uint32_t at = set->first; at < set->first + set->count; at++) {
            const struct trace_region *region = &trace->regions.items[trace->touches.items[at]];
            if (region->buffer != NONE)
                count_user(&users[region->buffer], region, trace_placement_of(trace, op)->stream,
                           set, !was_seen[set - trace->touch_sets.items]);
        }
        was_seen[set - trace->touch_sets.items] = true;
    }
    for (size_t buffer = 0; buffer < trace->buffers.count; buffer++)
        cells->buffers[buffer].looks_like_input =
            users[buffer].sets >= FEWEST_SETS_OF_AN_INPUT && users[buffer].has_several_streams &&
            !users[buffer].is_output && !cells->buffers[buffer].hides_bounds;
    free(was_seen);
    free(users);
}

struct cells cells_cut(const struct trace *trace)
{
    struct cells cells = {.spans = memory_zeroed(trace->regions.count, sizeof *cells.spans),
                          .buffers = memory_zeroed(trace->buffers.count, sizeof *cells.buffers)};
    find_spans(&cells, trace);
    find_inputs(&cells, trace);
    return cells;
}

void cells_free(struct cells *cells)
{
    free(cells->spans);
    free(cells->buffers);
}
