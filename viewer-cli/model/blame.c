#include "viewer-cli/model/blame.h"

enum {
    /* CUDA's programming guide lists uploads of up to this size as asynchronous, whatever the
     * memory. */
    INLINE_COPY_BYTES = 64 * KIB
};

enum cause blame_copy(const struct model *model, uint32_t call)
{
    enum role role = model_role(model, call);
    if (role != ROLE_COPY && role != ROLE_COPY_ASYNC)
        return CAUSE_NONE;
    for (uint32_t op = model->calls[call].first_op; op != NONE; op = model->ops[op].next_of_call) {
        const struct trace_op_config *op_config = trace_op_config_of(model->trace, op);
        bool is_inline = op_config->direction == COPY_TO_DEVICE &&
                         model->trace->ops.items[op].bytes <= INLINE_COPY_BYTES;
        if (op_config->direction == COPY_IN_DEVICE || op_config->direction == COPY_PEER)
            continue;
        if (role == ROLE_COPY)
            return CAUSE_BLOCKING_COPY;
        if (op_config_is_pageable(op_config) && !is_inline)
            return CAUSE_PAGEABLE_COPY;
    }
    return CAUSE_NONE;
}

static uint32_t awaited_callback(const struct model *model, uint32_t call)
{
    const struct dag *dag = &model->dag;
    uint32_t last = dag->call_node[call] == NONE ? NONE : dag->last_to_end[dag->call_node[call]];
    return last != NONE && dag->nodes.items[last].kind == NODE_CALLBACK
               ? dag->nodes.items[last].item
               : NONE;
}

size_t blame_call(const struct model *model, uint32_t call, struct call_part parts[MOST_CALL_PARTS])
{
    const struct trace_call *row = &model->trace->calls.items[call];
    const struct call_facts *facts = &model->calls[call];
    struct call_part own = {
        .start_ns = row->start_ns, .end_ns = row->end_ns, .cause = facts->cause, .call = call};
    int64_t woken_ns = max64(facts->released_ns, row->start_ns);
    uint32_t callback = facts->awaits ? awaited_callback(model, call) : NONE;
    size_t count = 0;
    if (callback != NONE && woken_ns > row->start_ns) {
        parts[count++] = (struct call_part){.start_ns = row->start_ns,
                                            .end_ns = woken_ns,
                                            .cause = CAUSE_HOST_CALLBACK,
                                            .call = callback};
        own.start_ns = woken_ns;
    }
    if (facts->awaits && facts->cause == CAUSE_HOST_SYNC)
        own.end_ns = min64(own.end_ns, woken_ns + HOST_WORK_NS);
    parts[count++] = own;
    if (own.end_ns < row->end_ns)
        parts[count++] = (struct call_part){.start_ns = own.end_ns,
                                            .end_ns = row->end_ns,
                                            .cause = CAUSE_UNEXPLAINED,
                                            .call = call};
    return count;
}

size_t blame_outside(const struct model *model, uint32_t call,
                     struct call_part parts[MOST_CALL_PARTS])
{
    int64_t end_ns = model->trace->calls.items[call].start_ns;
    const struct sleep *sleep = model_sleep_before(model, call);
    parts[0] = (struct call_part){.start_ns = end_ns - model_time_outside(model, call),
                                  .end_ns = end_ns,
                                  .cause = model->calls[call].outside_cause,
                                  .call = call};
    if (!sleep)
        return 1;
    parts[2] = parts[0];
    parts[1] = (struct call_part){
        .start_ns = sleep->start_ns, .end_ns = sleep->end_ns, .cause = sleep->cause, .call = call};
    parts[0].end_ns = sleep->start_ns;
    parts[2].start_ns = sleep->end_ns;
    return 3;
}

enum cause blame_launching(const struct model *model, uint32_t op)
{
    uint32_t call = blame_blocking_call(model, op);
    if (call != NONE)
        return model->calls[call].cause;
    return trace_process_of(model->trace, op)->dropped_records ? CAUSE_UNEXPLAINED
                                                               : CAUSE_LAUNCH_BOUND;
}
