#include "viewer-cli/model/explain/host_data.h"

#include "viewer-cli/model/explain/carriers.h"
#include "viewer-cli/model/explain/cells.h"

#include <string.h>

enum {
    MOST_PENDING = 64 /* bounds the cost; beyond it, every wait is in doubt */
};

/* An operation on the host's memory that no deliberate wait has covered yet. */
struct pending {
    uint32_t op;
    enum data data;
    uint32_t records; /* of events, before it */
};

struct marker {
    struct model *model;
    struct ancestry *ancestry;
    uint32_t records;
    struct map latest_records; /* event -> call */
    ARRAY(uint32_t) untimed;   /* the deliberate waits so far, less those that a timer needs */
    struct pending pending[MOST_PENDING];
    size_t count;
    bool has_lost_some;
};

static enum data host_use_of(const struct trace *trace, uint32_t op)
{
    const struct trace_op_config *op_config = trace_op_config_of(trace, op);
    if (op_config->kind == OP_COPY && op_config->direction == COPY_TO_HOST)
        return DATA_READ_BACK;
    const struct trace_touch_set *set = trace_touches_of(trace, op);
    enum data data = DATA_NONE;
    for (uint32_t i = 0; set && i < set->count; i++) {
        const struct trace_region *region =
            &trace->regions.items[trace->touches.items[set->first + i]];
        if (region_is_hosts(trace, region) && region->access != ACCESS_READ)
            return DATA_READ_BACK;
        data = region_is_hosts(trace, region) ? DATA_UNKNOWN : data;
    }
    return data;
}

/* With no event between two of one stream, what waits for the first waits for the second. */
static bool can_replace(const struct model *model, struct pending later, struct pending earlier)
{
    const struct trace *trace = model->trace;
    return later.data == earlier.data && later.records == earlier.records &&
           trace_placement_of(trace, later.op)->stream ==
               trace_placement_of(trace, earlier.op)->stream &&
           model_role(model, trace->ops.items[later.op].call) != ROLE_COPY;
}

static void add_pending(struct marker *marker, uint32_t op, enum data data)
{
    struct pending added = {.op = op, .data = data, .records = marker->records};
    if (!data)
        return;
    size_t at = 0;
    while (at < marker->count && !can_replace(marker->model, added, marker->pending[at]))
        at++;
    marker->has_lost_some |= at == MOST_PENDING;
    if (at == MOST_PENDING)
        return;
    marker->pending[at] = added;
    marker->count += at == marker->count;
}

/* An asynchronous copy may hold its thread, as one of pageable memory does. The program cannot rely
 * on that, and it ends once the memory is pinned. */
static void mark_wait(struct marker *marker, uint32_t call)
{
    struct model *model = marker->model;
    bool is_deliberate = ancestry_is_deliberate_wait(model, call);
    bool awaits_all = is_deliberate && model->calls[call].awaits == AWAITS_CONTEXT;
    size_t left = 0;
    for (size_t i = 0; i < marker->count; i++) {
        struct pending pending = marker->pending[i];
        uint32_t found;
        bool covers = ancestry_covers(marker->ancestry, call, pending.op, &found);
        if (covers) {
            carriers_mark(model, NONE, call, pending.data, NONE);
            carriers_mark_path(model, marker->ancestry, found, DATA_UNKNOWN, NONE);
        } else if (marker->ancestry->gave_up) {
            carriers_mark(model, NONE, call, DATA_UNKNOWN, NONE);
        }
        /* A query of another stream may only have come after it by chance. */
        if (!(covers && is_deliberate && (found != NONE || awaits_all)))
            marker->pending[left++] = pending;
    }
    marker->count = left;
    if (marker->has_lost_some)
        carriers_mark(model, NONE, call, DATA_UNKNOWN, NONE);
    marker->has_lost_some &= !awaits_all;
    if (is_deliberate)
        array_push(&marker->untimed, call);
}

/* Such a call has done with the host's memory when it returns, whether or not it was seen to wait.
 */
static void settle_synchronous_copy(struct marker *marker, uint32_t call)
{
    size_t left = 0;
    for (size_t i = 0; i < marker->count; i++)
        if (marker->model->trace->ops.items[marker->pending[i].op].call != call)
            marker->pending[left++] = marker->pending[i];
    marker->count = left;
}

/* Any wait since the event was recorded may be the one that makes its time ready. Where the trace
 * does not name the event, that is the last wait. */
static void mark_timer(struct marker *marker, uint32_t call)
{
    const struct trace *trace = marker->model->trace;
    if (!marker->untimed.count)
        return;
    uint32_t record = trace_call_info_of(trace, call)->takes_event
                          ? map_get(&marker->latest_records, trace_event_key(trace, call))
                          : NONE;
    uint32_t from = record == NONE ? marker->model->calls[call].previous : record;
    while (marker->untimed.count && *array_last(&marker->untimed) >= from)
        carriers_mark(marker->model, NONE, marker->untimed.items[--marker->untimed.count],
                      DATA_READ_BACK, NONE);
}

void host_data_mark(struct model *model, struct ancestry *ancestry)
{
    const struct trace *trace = model->trace;
    struct marker marker = {.model = model, .ancestry = ancestry};
    for (uint32_t call = 0; call < trace->calls.count; call++) {
        enum role role = model_role(model, call);
        for (uint32_t op = model->calls[call].first_op; op != NONE;
             op = model->ops[op].next_of_call) {
            enum data data = host_use_of(trace, op);
            add_pending(&marker, op, data);
            if (role == ROLE_COPY || role == ROLE_COPY_ASYNC)
                carriers_mark(model, NONE, call, data, NONE);
        }
        if (ancestry_is_host_wait(model, call))
            mark_wait(&marker, call);
        if (role == ROLE_COPY)
            settle_synchronous_copy(&marker, call);
        if (role == ROLE_EVENT_RECORD) {
            marker.records++;
            map_put(&marker.latest_records, trace_event_key(trace, call), call);
        }
        if (role == ROLE_OTHER && api_reads_timer(trace_call_info_of(trace, call)->name))
            mark_timer(&marker, call);
    }
    map_free(&marker.latest_records);
    array_free(&marker.untimed);
}
