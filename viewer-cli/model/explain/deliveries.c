#include "viewer-cli/model/explain/deliveries.h"

#include "viewer-cli/model/frames.h"
#include "viewer-cli/model/median.h"
#include "viewer-cli/model/samples.h"

enum {
    /* In a time of this many usual ones between deliveries, the producer may have filled its queue
     * and stopped, so that time does not show its pace. */
    STOPPED_AFTER = 3,
};

struct finder {
    struct model *model;
    uint32_t *under_loader, *under_queue; /* by frame */
};

/* Another thread's queue may hold requests, whose sender waits for each answer. */
static bool awaits_delivery(const struct finder *finder, const struct trace_sample *sample)
{
    const struct model *model = finder->model;
    uint32_t process = model->trace->threads.items[sample->thread].process;
    return sample->state == THREAD_WAITING && sample->frame != NONE &&
           (finder->under_loader[sample->frame] != NONE ||
            (finder->under_queue[sample->frame] != NONE &&
             sample->thread == model->main_threads[process]));
}

static bool follows_delivery(const struct finder *finder, uint32_t call)
{
    const struct model *model = finder->model;
    if (model->calls[call].outside_cause != CAUSE_HOST_BUSY || model->calls[call].has_sleep)
        return false;
    int64_t to_ns = model->trace->calls.items[call].start_ns;
    int64_t from_ns = to_ns - model_time_outside(model, call);
    struct sample_run run = samples_before(model, call);
    int64_t waited_ns = 0;
    for (const uint32_t *at = run.first; at < run.end; at++)
        if (awaits_delivery(finder, &model->trace->samples.items[*at]))
            waited_ns += sample_overlap(&model->trace->samples.items[*at], from_ns, to_ns);
    return waited_ns >= HOST_WORK_NS;
}

static void find_on_thread(const struct finder *finder, uint32_t first_call)
{
    struct call_facts *facts = finder->model->calls;
    const struct trace_call *rows = finder->model->trace->calls.items;
    struct median intervals = {0};
    uint32_t last = NONE;
    for (uint32_t call = first_call; call != NONE; call = facts[call].next) {
        facts[call].follows_delivery = follows_delivery(finder, call);
        if (facts[call].follows_delivery && last != NONE)
            median_add(&intervals, rows[call].start_ns - rows[last].start_ns);
        last = facts[call].follows_delivery ? call : last;
    }
    int64_t longest_ns = STOPPED_AFTER * median_of(&intervals, 0);
    last = NONE;
    for (uint32_t call = first_call; longest_ns && call != NONE; call = facts[call].next) {
        if (!facts[call].follows_delivery)
            continue;
        facts[call].is_paced =
            last != NONE && rows[call].start_ns - rows[last].start_ns < longest_ns;
        last = call;
    }
}

void deliveries_find(struct model *model)
{
    const struct trace *trace = model->trace;
    if (!trace->samples.count)
        return;
    struct finder finder = {.model = model,
                            .under_loader = frames_under(trace, FRAME_LOADER_WAIT),
                            .under_queue = frames_under(trace, FRAME_QUEUE_WAIT)};
    for (uint32_t call = 0; call < trace->calls.count; call++)
        if (model->calls[call].previous == NONE)
            find_on_thread(&finder, call);
    free(finder.under_loader);
    free(finder.under_queue);
}
