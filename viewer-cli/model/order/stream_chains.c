#include "viewer-cli/model/order/stream_chains.h"

uint32_t stream_chain_before(const struct model *model, const bool *scope, uint32_t op)
{
    const struct trace *trace = model->trace;
    uint32_t latest = NONE;
    for (const struct conflict *conflict = NULL;
         (conflict = model_next_conflict(model, op, conflict));)
        if (!conflict->doubt && (!scope || scope[conflict->before]) &&
            trace_placement_of(trace, conflict->before)->stream ==
                trace_placement_of(trace, op)->stream &&
            (latest == NONE || conflict->before > latest))
            latest = conflict->before;
    return latest;
}

uint32_t stream_chain_count(const struct model *model, const bool *scope, uint32_t stream)
{
    uint32_t count = 0;
    for (uint32_t op = model->streams[stream].first_op; op != NONE;
         op = model->ops[op].next_in_stream)
        count += (!scope || scope[op]) && stream_chain_before(model, scope, op) == NONE;
    return count;
}
