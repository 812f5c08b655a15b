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

void whereabouts_add(struct whereabouts *where, const struct segment *segment, uint32_t process)
{
    const struct trace *trace = segment->model->trace;
    uint32_t thread = segment->model->main_threads[process];
    uint32_t last_call = NONE;
    const struct trace_sample *last_sample = NULL;
    for (uint32_t call = 0; call < trace->calls.count; call++) {
        const struct trace_call *row = &trace->calls.items[call];
        const struct trace_call_info *info = trace_call_info_of(trace, call);
        if (trace_process_of_call(trace, call) != process || !segment_owns(segment, row->start_ns))
            continue;
        where->ended_ns = max64(where->ended_ns, row->end_ns);
        if (!info->returned || (!where->is_blocked && (thread == NONE || info->thread == thread))) {
            last_call = call;
            where->returned_ns = row->end_ns;
        }
        where->is_blocked |= !info->returned;
    }
    array_each (sample, &trace->samples) {
        if (trace->threads.items[sample->thread].process != process ||
            sample->start_ns >= segment->to_ns)
            continue;
        where->ended_ns = max64(where->ended_ns, sample->end_ns);
        if (sample->thread == thread && sample->site != NONE && !where->is_blocked &&
            sample->end_ns > where->returned_ns)
            last_sample = sample;
    }
    if (!last_sample && last_call == NONE)
        return;
    free(where->text);
    where->text =
        last_sample ? describe(trace, thread_state_doing(last_sample->state), "", last_sample->site)
                    : describe_call(trace, last_call);
}
