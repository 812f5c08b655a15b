#include "viewer-cli/model/samples.h"

enum {
    LOOK_BACK_SAMPLES = 512, /* bounds the cost */
    BUSY_FRACTION = 4,       /* a choice: a producer works for at least this part of the wait */
};

void samples_index(struct model *model)
{
    const struct trace *trace = model->trace;
    uint32_t *first = model->first_sample = memory_zeroed(trace->threads.count + 2, sizeof *first);
    model->samples = memory_zeroed(trace->samples.count, sizeof *model->samples);
    model->main_threads = indices_of_none(trace->processes.count);
    array_each (thread, &trace->threads)
        if (thread->id == trace->processes.items[thread->process].pid)
            model->main_threads[thread->process] = (uint32_t)(thread - trace->threads.items);
    array_each (sample, &trace->samples)
        first[sample->thread + 2]++;
    for (size_t thread = 0; thread < trace->threads.count; thread++)
        first[thread + 2] += first[thread + 1];
    for (uint32_t sample = 0; sample < trace->samples.count; sample++)
        model->samples[first[trace->samples.items[sample].thread + 1]++] = sample;
}

struct sample_run samples_within(const struct model *model, uint32_t thread, int64_t from_ns,
                                 int64_t to_ns)
{
    const struct trace_sample *all = model->trace->samples.items;
    const uint32_t *own = model->samples + model->first_sample[thread];
    size_t count = model->first_sample[thread + 1] - model->first_sample[thread];
    size_t first = FIRST_NOT(i, count, all[own[i]].end_ns <= from_ns);
    size_t end = first;
    while (end < count && all[own[end]].start_ns < to_ns)
        end++;
    return (struct sample_run){own + first, own + end};
}

/* A helper at no known line says little, and nothing while it sleeps. */
static int64_t weight_of(const struct model *model, struct sample_run run, int64_t from_ns,
                         int64_t to_ns)
{
    int64_t weight = 0;
    for (const uint32_t *at = run.first; at < run.end; at++) {
        const struct trace_sample *sample = &model->trace->samples.items[*at];
        bool is_awake = sample->state != THREAD_WAITING;
        weight +=
            sample_overlap(sample, from_ns, to_ns) *
            (sample->site == NONE && sample->state != THREAD_GIL ? is_awake : 2 + 2 * is_awake);
    }
    return weight;
}

struct sample_run samples_before(const struct model *model, uint32_t call)
{
    const struct trace *trace = model->trace;
    int64_t to_ns = trace->calls.items[call].start_ns;
    int64_t from_ns = to_ns - model_time_outside(model, call);
    struct sample_run own =
        samples_within(model, trace_call_info_of(trace, call)->thread, from_ns, to_ns);
    uint32_t giver = model->calls[call].handed_over_by;
    if (giver == NONE)
        return own;
    struct sample_run other =
        samples_within(model, trace_call_info_of(trace, giver)->thread, from_ns, to_ns);
    own = weight_of(model, other, from_ns, to_ns) > weight_of(model, own, from_ns, to_ns) ? other
                                                                                          : own;
    uint32_t main_thread = model->main_threads[trace_process_of_call(trace, call)];
    if (main_thread == NONE || weight_of(model, own, from_ns, to_ns) > to_ns - from_ns)
        return own;
    other = samples_within(model, main_thread, from_ns, to_ns);
    return weight_of(model, other, from_ns, to_ns) > weight_of(model, own, from_ns, to_ns) ? other
                                                                                           : own;
}

uint32_t samples_followed(const struct model *model, const struct trace_sample *sleeper,
                          int64_t from_ns, int64_t to_ns)
{
    const struct trace *trace = model->trace;
    const struct trace_sample *all = trace->samples.items;
    size_t first = FIRST_NOT(i, trace->samples.count, all[i].start_ns < from_ns);
    int64_t busy_ns = 0;
    uint32_t middle = NONE;
    for (size_t at = first - (size_t)min64((int64_t)first, LOOK_BACK_SAMPLES);
         at < trace->samples.count && all[at].start_ns < to_ns; at++) {
        int64_t overlap_ns = sample_overlap(&all[at], from_ns, to_ns);
        if (!overlap_ns || all[at].thread == sleeper->thread || all[at].state == THREAD_WAITING ||
            all[at].state == THREAD_GIL ||
            (sleeper->holder != NONE && all[at].thread != sleeper->holder) ||
            trace->threads.items[all[at].thread].process !=
                trace->threads.items[sleeper->thread].process)
            continue;
        busy_ns += overlap_ns;
        bool is_early = all[at].start_ns <= from_ns + (to_ns - from_ns) / 2;
        if (middle == NONE || (all[at].site != NONE && (is_early || all[middle].site == NONE)))
            middle = (uint32_t)at;
    }
    return BUSY_FRACTION * busy_ns >= to_ns - from_ns ? middle : NONE;
}
