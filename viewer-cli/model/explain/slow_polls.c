#include "viewer-cli/model/explain/slow_polls.h"

enum {
    FEWEST_MISSES = 3 /* a choice: one or two checks before a success can be chance */
};

static bool asks_the_same(const struct model *model, uint32_t call, uint32_t query)
{
    const struct trace *trace = model->trace;
    return call != NONE && model_role(model, call) == model_role(model, query) &&
           trace_call_info_of(trace, call)->stream == trace_call_info_of(trace, query)->stream &&
           trace->calls.items[call].argument == trace->calls.items[query].argument;
}

static bool ends_a_wait(const struct model *model, uint32_t call)
{
    const struct trace_call_info *info = trace_call_info_of(model->trace, call);
    uint32_t next = model->calls[call].next;
    return model_is_query(model, call) && info->returned && info->result == 0 &&
           (info->takes_event || info->stream != NONE) && next != NONE &&
           !asks_the_same(model, next, call) && !model->calls[next].outside_cause;
}

void slow_polls_find(struct model *model)
{
    const struct trace *trace = model->trace;
    for (uint32_t last = 0; last < trace->calls.count; last++) {
        if (!ends_a_wait(model, last))
            continue;
        uint32_t first = last;
        int64_t misses = 0;
        for (uint32_t call = model->calls[last].previous;
             asks_the_same(model, call, last) && trace_call_info_of(trace, call)->result != 0;
             call = model->calls[call].previous) {
            misses += trace_call_info_of(trace, call)->polled ? FEWEST_MISSES : 1;
            first = call;
        }
        if (misses < FEWEST_MISSES)
            continue;
        for (uint32_t call = last; call != first; call = model->calls[call].previous)
            if (!model->calls[call].follows_pause)
                model->calls[call].outside_cause = CAUSE_HOST_SYNC;
        model->calls[last].cause = CAUSE_HOST_SYNC;
        model->calls[last].awaits =
            model_role(model, last) == ROLE_QUERY_EVENT ? AWAITS_EVENT : AWAITS_STREAM;
    }
}
