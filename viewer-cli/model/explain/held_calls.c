#include "viewer-cli/model/explain/held_calls.h"

static bool is_slow_launch(const struct model *model, uint32_t call)
{
    const struct trace_call *row = &model->trace->calls.items[call];
    const struct call_facts *facts = &model->calls[call];
    return model_role(model, call) == ROLE_LAUNCH && !facts->is_first_launch &&
           (facts->cause == CAUSE_NONE || facts->cause == CAUSE_SLOW_CALL) &&
           row->end_ns - row->start_ns > model->call_cost_ns + 2 * TOLERANCE_NS;
}

void held_calls_find(struct model *model)
{
    const struct trace *trace = model->trace;
    uint32_t *last_to_return = indices_of_none(trace->processes.count);
    for (uint32_t call = 0; call < trace->calls.count; call++) {
        const struct trace_call *row = &trace->calls.items[call];
        uint32_t *holder = &last_to_return[trace_process_of_call(trace, call)];
        int64_t held_ns = *holder == NONE ? 0 : trace->calls.items[*holder].end_ns - row->start_ns;
        if (model->calls[call].cause == CAUSE_ALLOCATION) {
            *holder = *holder == NONE || held_ns < row->end_ns - row->start_ns ? call : *holder;
        } else if (2 * held_ns > row->end_ns - row->start_ns && is_slow_launch(model, call)) {
            model->calls[call].cause = CAUSE_ALLOCATION;
            model->calls[call].is_inferred = true;
        }
    }
    free(last_to_return);
}
