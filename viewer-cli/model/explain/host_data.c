#include "viewer-cli/model/explain/host_data.h"

#include "viewer-cli/model/explain/carriers.h"

#include <string.h>

enum {
    MOST_PENDING = 64 /* bounds the cost; beyond it, every wait is in doubt */
};

/* An operation on the host's memory that no wait has covered yet. */
struct pending {
    uint32_t op;
    enum data data;
};

struct marker {
    struct model *model;
    struct ancestry *ancestry;
    uint32_t *uses; /* by region: how many operations name it */
    struct pending pending[MOST_PENDING];
    size_t count;
    bool has_lost_some;
};

static bool is_hosts(const struct trace *trace, const struct trace_region *region)
{
    return region->buffer == NONE || trace->buffers.items[region->buffer].kind == BUFFER_PINNED ||
           trace->buffers.items[region->buffer].kind == BUFFER_MANAGED;
}

static enum data host_use_of(const struct marker *marker, uint32_t op)
{
    const struct trace *trace = marker->model->trace;
    const struct trace_shape *shape = trace_shape_of(trace, op);
    if (shape->kind == OP_COPY && shape->direction == COPY_TO_HOST)
        return DATA_READ_BACK;
    const struct trace_touch_set *set = trace_touches_of(trace, op);
    enum data data = DATA_NONE;
    for (uint32_t i = 0; set && i < set->count; i++) {
        uint32_t index = trace->touches.items[set->first + i];
        const struct trace_region *region = &trace->regions.items[index];
        if (is_hosts(trace, region) && region->access != ACCESS_READ)
            return DATA_READ_BACK;
        /* What is read only once, the host has no reason to refill. */
        data = is_hosts(trace, region) && marker->uses[index] > 1 ? DATA_UNKNOWN : data;
    }
    return data;
}

static void add_pending(struct marker *marker, uint32_t op)
{
    enum data data = host_use_of(marker, op);
    if (data && marker->count < MOST_PENDING)
        marker->pending[marker->count++] = (struct pending){op, data};
    else
        marker->has_lost_some |= data != DATA_NONE;
}

static void mark_wait(struct marker *marker, uint32_t call)
{
    struct model *model = marker->model;
    size_t left = 0;
    for (size_t i = 0; i < marker->count; i++) {
        struct pending pending = marker->pending[i];
        uint32_t found;
        if (ancestry_covers(marker->ancestry, call, pending.op, &found)) {
            carriers_mark(model, NONE, call, pending.data, NONE);
            carriers_mark_path(model, marker->ancestry, found, DATA_UNKNOWN, NONE);
        } else if (marker->ancestry->gave_up) {
            carriers_mark(model, NONE, call, DATA_UNKNOWN, NONE);
        }
        /* A query of another stream may only have come after it by chance. */
        if (found == NONE && model->calls[call].awaits != AWAITS_CONTEXT &&
            model->trace->ops.items[pending.op].call != call)
            marker->pending[left++] = pending;
    }
    marker->count = left;
    if (marker->has_lost_some)
        carriers_mark(model, NONE, call, DATA_UNKNOWN, NONE);
    marker->has_lost_some &= model->calls[call].awaits != AWAITS_CONTEXT;

    uint32_t next = model->calls[call].next;
    if (next != NONE && strstr(trace_call_info_of(model->trace, next)->name, "EventElapsedTime"))
        carriers_mark(model, NONE, call, DATA_READ_BACK, NONE);
}

void host_data_mark(struct model *model, struct ancestry *ancestry)
{
    const struct trace *trace = model->trace;
    struct marker marker = {model, ancestry, memory_zeroed(trace->regions.count, sizeof(uint32_t))};
    for (uint32_t op = 0; op < trace->ops.count; op++) {
        const struct trace_touch_set *set = trace_touches_of(trace, op);
        for (uint32_t i = 0; set && i < set->count; i++)
            marker.uses[trace->touches.items[set->first + i]]++;
    }
    for (uint32_t call = 0; call < trace->calls.count; call++) {
        for (uint32_t op = model->calls[call].first_op; op != NONE;
             op = model->ops[op].next_of_call)
            add_pending(&marker, op);
        if (ancestry_is_host_wait(model, call))
            mark_wait(&marker, call);
    }
    free(marker.uses);
}
