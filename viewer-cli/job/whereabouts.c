#include "viewer-cli/job/whereabouts.h"

#include "viewer-cli/analysis/waits/parts.h"
#include "viewer-cli/analysis/waits/sites.h"

static char *describe(const struct trace *trace, const char *doing, const char *call, uint32_t site)
{
    char *place = site == NONE ? text_copy("") : site_text(&trace->sites.items[site]);
    char *text = text_format("%s%s%s%s", doing, call, *place ? " at " : "", place);
    free(place);
    return text;
}

static char *describe_call(const struct trace *trace, uint32_t call)
{
    const struct trace_call_info *info = trace_call_info_of(trace, call);
    char name[128];
    api_display_name(info->name, name, sizeof name);
    return describe(trace, info->returned ? "past " : "in ", name, info->site);
}

void whereabouts_find(struct rank *rank, const struct rank_view *view)
{
    const struct trace *trace = view->model->trace;
    uint32_t thread = view->model->main_threads[view->process];
    uint32_t last_call = NONE;
    const struct trace_sample *last_sample = NULL;
    rank->is.ended_ns = array_last(&rank->kernels)->start_ns;
    for (uint32_t call = 0; call < trace->calls.count; call++) {
        const struct trace_call_info *info = trace_call_info_of(trace, call);
        if (trace_process_of_call(trace, call) != view->process)
            continue;
        rank->is.ended_ns = max64(rank->is.ended_ns, trace->calls.items[call].end_ns);
        if (!info->returned || (!rank->is.is_blocked && (thread == NONE || info->thread == thread)))
            last_call = call;
        rank->is.is_blocked |= !info->returned;
    }
    array_each (sample, &trace->samples) {
        if (trace->threads.items[sample->thread].process == view->process)
            rank->is.ended_ns = max64(rank->is.ended_ns, sample->end_ns);
        if (sample->thread == thread && sample->site != NONE && !rank->is.is_blocked &&
            (last_call == NONE || sample->end_ns > trace->calls.items[last_call].end_ns))
            last_sample = sample;
    }
    rank->whereabouts =
        last_sample ? describe(trace, thread_state_doing(last_sample->state), "", last_sample->site)
        : last_call != NONE ? describe_call(trace, last_call)
                            : text_copy("");
}
