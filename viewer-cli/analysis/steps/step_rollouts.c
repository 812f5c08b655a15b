#include "viewer-cli/analysis/steps/step_rollouts.h"

#include "viewer-cli/model/frames.h"
#include "viewer-cli/model/median.h"

#include <fnmatch.h>

/* A run holds the calls from one stack between two backward passes. */
struct runs {
    uint32_t count, visits;
    uint32_t first_pass, last_pass; /* the passes before the first run, and before the last */
    bool is_trained;                /* by a backward pass of its own, as a second model is */
};

static bool is_named_for_evaluation(const struct trace *trace, uint32_t frame)
{
    static const char *const patterns[] = {"*eval*", "*valid*", "val", "val_*", "test", "test_*"};
    for (; frame != NONE; frame = trace->frames.items[frame].parent)
        for (size_t i = 0; trace->frames.items[frame].is_own && i < COUNT_OF(patterns); i++)
            if (fnmatch(patterns[i], trace->frames.items[frame].function, FNM_CASEFOLD) == 0)
                return true;
    return false;
}

/* `runs` is by the stack of the call. Returns the number of passes. */
static uint32_t count_runs(const struct trace *trace, const visit_list *visits,
                           const uint32_t *calls, uint32_t backward, struct runs *runs)
{
    uint32_t *under_backward = frames_under(trace, FRAME_BACKWARD);
    uint32_t passes = 0;
    struct runs *own = NULL;
    array_each (visit, visits) {
        passes += visit->frame == backward;
        if (own && under_backward[visit->frame] != NONE)
            own->is_trained = true;
        if (calls[visit->frame] == NONE)
            continue;
        own = &runs[calls[visit->frame]];
        own->first_pass = own->count ? own->first_pass : passes;
        own->count += !own->count || own->last_pass != passes;
        own->last_pass = passes;
        own->visits++;
    }
    free(under_backward);
    return passes;
}

static void measure(struct rollouts *rollouts, const struct trace *trace, const visit_list *visits,
                    const uint32_t *calls, uint32_t backward)
{
    struct median lengths = {0};
    const struct visit *first = NULL;
    int64_t length_ns = 0;
    array_each (visit, visits) {
        if (calls[visit->frame] == rollouts->call) {
            if (!first)
                array_push(&rollouts->first_ops, visit->first_op);
            first = first ? first : visit;
            length_ns = trace->ops.items[visit->last_op].end_ns -
                        trace->ops.items[first->first_op].start_ns;
        }
        if (first && (visit->frame == backward || visit == array_last(visits))) {
            median_add(&lengths, length_ns);
            first = NULL;
        }
    }
    rollouts->time_ns = median_of(&lengths, 0) * (int64_t)rollouts->first_ops.count;
}

struct rollouts step_rollouts_find(const struct trace *trace, const visit_list *visits,
                                   uint32_t backward)
{
    uint32_t *calls = frames_under(trace, FRAME_FORWARD);
    struct runs *runs = memory_zeroed(trace->frames.count, sizeof *runs);
    uint32_t passes = count_runs(trace, visits, calls, backward, runs);
    struct rollouts rollouts = {.call = NONE};
    for (uint32_t call = 0; call < trace->frames.count; call++)
        if (runs[call].count > 1 && 2 * runs[call].count <= passes && !runs[call].is_trained &&
            (rollouts.call == NONE || runs[call].visits > runs[rollouts.call].visits))
            rollouts.call = call;
    if (rollouts.call != NONE) {
        const struct runs *own = &runs[rollouts.call];
        measure(&rollouts, trace, visits, calls, backward);
        rollouts.lead = !own->first_pass && 2 * (passes - own->last_pass) >= passes / own->count &&
                        passes - own->last_pass > 1 &&
                        !is_named_for_evaluation(trace, rollouts.call);
    }
    free(runs);
    free(calls);
    return rollouts;
}
