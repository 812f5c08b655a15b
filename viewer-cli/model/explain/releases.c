#include "viewer-cli/model/explain/releases.h"

#include "viewer-cli/model/explain/carriers.h"

enum {
    TRIED_WAITS = 64 /* bounds the cost */
};

struct marker {
    struct model *model;
    struct ancestry *ancestry;
    const struct unread *unread;
    ARRAY(uint32_t) waits; /* the deliberate ones */
};

/* The last wait that covers the operation by then is enough. */
static void guard(struct marker *marker, uint32_t op, int64_t released_ns)
{
    struct model *model = marker->model;
    const struct trace *trace = model->trace;
    const uint32_t *waits = marker->waits.items;
    size_t end =
        FIRST_NOT(i, marker->waits.count, trace->calls.items[waits[i]].end_ns <= released_ns);
    for (size_t at = end;
         !model_is_opaque(model, op) && at-- > 0 && waits[at] > trace->ops.items[op].call;) {
        uint32_t found;
        if (ancestry_covers(marker->ancestry, waits[at], op, &found)) {
            carriers_mark(model, NONE, waits[at], DATA_UNKNOWN, NONE);
            carriers_mark_path(model, marker->ancestry, found, DATA_UNKNOWN, NONE);
            /* A query may have come after it only by chance. */
            if (model->calls[waits[at]].awaits)
                return;
        } else if (marker->ancestry->gave_up) {
            model_add_opacity(model, op, OPACITY_UNNAMED);
        }
        if (end - at == TRIED_WAITS)
            model_add_opacity(model, op, OPACITY_UNNAMED);
    }
}

/* A free in a stream is ordered by that stream. One that comes after a device-wide wait which was
 * not read needs no wait that was. */
static void guard_frees(struct marker *marker)
{
    const struct trace *trace = marker->model->trace;
    struct map guarded = {0}; /* buffer and stream */
    for (uint32_t op = (uint32_t)trace->ops.count; op-- > 0;) {
        const struct trace_touch_set *set = trace_touches_of(trace, op);
        for (uint32_t i = 0; set && !model_is_opaque(marker->model, op) && i < set->count; i++) {
            uint32_t index = trace->regions.items[trace->touches.items[set->first + i]].buffer;
            const struct trace_buffer *buffer = index == NONE ? NULL : &trace->buffers.items[index];
            size_t known = guarded.count;
            if (buffer && buffer->end_ns < marker->unread->after.sync_ns &&
                buffer->end_stream == NONE &&
                map_number(&guarded, pair_key(index, trace_placement_of(trace, op)->stream)) ==
                    known)
                guard(marker, op, buffer->end_ns);
        }
    }
    map_free(&guarded);
}

bool *releases_disturbing_calls(const struct model *model)
{
    const struct trace *trace = model->trace;
    bool *may_disturb = memory_zeroed(trace->call_infos.count, sizeof *may_disturb);
    for (size_t info = 0; info < trace->call_infos.count; info++)
        may_disturb[info] = model->roles[info] == ROLE_OTHER &&
                            !api_leaves_work_alone(trace->call_infos.items[info].name);
    return may_disturb;
}

/* A call that is not known to leave running work alone may need all of it to have ended. */
static void guard_other_calls(struct marker *marker)
{
    const struct model *model = marker->model;
    const struct trace *trace = model->trace;
    bool *may_disturb = releases_disturbing_calls(model);
    uint32_t *latest = indices_of_none(trace->streams.count);
    for (uint32_t call = 0; call < trace->calls.count; call++) {
        for (uint32_t op = model->calls[call].first_op; op != NONE;
             op = model->ops[op].next_of_call)
            latest[trace_placement_of(trace, op)->stream] = op;
        for (size_t stream = 0;
             may_disturb[trace->calls.items[call].info] && stream < trace->streams.count; stream++)
            if (latest[stream] != NONE)
                guard(marker, latest[stream], trace->calls.items[call].start_ns);
    }
    free(latest);
    free(may_disturb);
}

void releases_mark(struct model *model, struct ancestry *ancestry, const struct unread *unread)
{
    if (!model->trace->touch_sets.count)
        return;
    struct marker marker = {.model = model, .ancestry = ancestry, .unread = unread};
    for (uint32_t call = 0; call < model->trace->calls.count; call++)
        if (ancestry_is_deliberate_wait(model, call))
            array_push(&marker.waits, call);
    guard_frees(&marker);
    guard_other_calls(&marker);
    array_free(&marker.waits);
}
