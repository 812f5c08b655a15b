#include "viewer-cli/model/explain/device_launches.h"

/* When the next operation in the stream started, if it had been issued well before. */
static int64_t freed_for_next(const struct model *model, uint32_t next)
{
    const struct trace_op *row = &model->trace->ops.items[next];
    const struct trace_call *call = &model->trace->calls.items[row->call];
    int64_t issued_ns = min64(call->end_ns, call->start_ns + SLOW_LAUNCH_NS);
    return row->start_ns - issued_ns > TOLERANCE_NS ? row->start_ns : NEVER_NS;
}

static bool waits_for_stream(const struct model *model, uint32_t call, uint32_t stream)
{
    enum role role = model_role(model, call);
    uint32_t awaited = trace_call_info_of(model->trace, call)->stream;
    return role == ROLE_SYNC_CONTEXT || role == ROLE_SYNC_EVENT ||
           (role == ROLE_SYNC_STREAM && awaited == stream);
}

/* Returns NEVER_NS if nothing was seen to wait for the stream. */
static int64_t stream_freed(const struct model *model, uint32_t parent)
{
    const struct trace *trace = model->trace;
    uint32_t next = model->ops[parent].next_in_stream;
    uint32_t next_call = next == NONE ? NONE : trace->ops.items[next].call;
    uint32_t call = trace->ops.items[parent].call;
    for (int looked = 0; call < next_call && looked < LOOK_BACK_OPS; looked++) {
        const struct trace_call *row = &trace->calls.items[call];
        if (waits_for_stream(model, call, trace_placement_of(trace, parent)->stream) &&
            row->end_ns - max64(row->start_ns, trace->ops.items[parent].end_ns) > WAKE_UP_NS)
            return next == NONE ? row->end_ns : min64(row->end_ns, trace->ops.items[next].start_ns);
        call = model->calls[call].next;
    }
    return next_call == NONE ? NEVER_NS : freed_for_next(model, next);
}

static bool other_work_ended_at(const struct model *model, uint32_t device, int64_t at_ns)
{
    const struct trace *trace = model->trace;
    for (uint32_t op = trace_first_op_from(trace, at_ns), seen = 0;
         op-- > 0 && seen < LOOK_BACK_OPS; seen++)
        if (model_device_of(model, op) == device && trace->ops.items[op].end_ns <= at_ns + TIE_NS &&
            trace->ops.items[op].end_ns >= at_ns - WAKE_UP_NS)
            return true;
    return false;
}

void device_launches_cover(const struct model *model, struct trace *trace)
{
    for (uint32_t op = 0; op < trace->ops.count; op++) {
        if (!(trace_op_config_of(trace, op)->function_flags & FUNCTION_LAUNCHES))
            continue;
        int64_t freed_ns = stream_freed(model, op);
        if (freed_ns > trace->ops.items[op].end_ns &&
            !other_work_ended_at(model, model_device_of(model, op), freed_ns)) {
            trace->ops.items[op].end_ns = freed_ns - TIE_NS;
            trace->last_ns = max64(trace->last_ns, freed_ns - TIE_NS);
        }
    }
}
