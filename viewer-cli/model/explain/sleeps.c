#include "viewer-cli/model/explain/sleeps.h"

#include "viewer-cli/model/frames.h"
#include "viewer-cli/model/samples.h"

/* A framework wakes its thread this soon after the GPU's end. JAX took up to 0.6 ms on an H200. */
#define WOKEN_WITHIN_NS (800 * MICROSECOND_NS)
/* The ends of a sample are off by about this much. */
#define EDGE_NS (100 * MICROSECOND_NS)

enum {
    FEWEST_GPU_WAITS = 3, /* a choice: fewer can end with the GPU by chance */
};

struct tally {
    uint32_t waits, with_the_gpu;
};

struct finder {
    struct model *model;
    uint32_t *under_asking, *under_framework; /* by frame; a framework waits for its own threads */
    struct tally *tallies;                    /* by site */
    bool trains;
};

/* The operation that ended last of those that began by then, if it ended after `from_ns`; or NONE.
 */
static uint32_t last_to_end(const struct trace *trace, uint32_t process, int64_t from_ns,
                            int64_t by_ns)
{
    uint32_t last = NONE;
    for (uint32_t op = trace_first_op_from(trace, by_ns), seen = 0;
         op-- > 0 && seen < LOOK_BACK_OPS; seen++)
        if (trace_stream_of(trace, op)->process == process &&
            trace->ops.items[op].end_ns > (last == NONE ? from_ns : trace->ops.items[last].end_ns))
            last = op;
    return last;
}

static uint32_t process_of(const struct trace *trace, const struct trace_sample *sample)
{
    return trace->threads.items[sample->thread].process;
}

static bool has_asked(const struct finder *finder, const struct trace_sample *sample)
{
    return sample->frame != NONE && finder->under_asking[sample->frame] != NONE;
}

static bool ends_with_the_gpu(const struct trace *trace, const struct trace_sample *sample)
{
    uint32_t op =
        last_to_end(trace, process_of(trace, sample), sample->start_ns, sample->end_ns - EDGE_NS);
    return op != NONE && trace->ops.items[op].end_ns <= sample->end_ns + EDGE_NS &&
           trace->ops.items[op].end_ns >= sample->end_ns - WOKEN_WITHIN_NS;
}

/* A wait for the GPU ends with the GPU's work each time. One for anything else only does by chance,
 * or because another thread issued that work meanwhile. */
static void tally_waits(struct finder *finder, const uint32_t *under_backward)
{
    const struct trace *trace = finder->model->trace;
    array_each (sample, &trace->samples) {
        if (sample->state != THREAD_WAITING || sample->wait != WAITS_FOR_THREAD ||
            sample->site == NONE || has_asked(finder, sample) ||
            (sample->frame != NONE && under_backward[sample->frame] != NONE))
            continue;
        uint32_t op = last_to_end(trace, process_of(trace, sample), sample->start_ns + EDGE_NS,
                                  sample->start_ns + EDGE_NS);
        uint32_t call = op == NONE ? NONE : trace->ops.items[op].call;
        if (op == NONE)
            continue;
        finder->tallies[sample->site].waits++;
        finder->tallies[sample->site].with_the_gpu +=
            call != NONE && trace_call_info_of(trace, call)->thread == sample->thread &&
            ends_with_the_gpu(trace, sample);
    }
}

static bool waits_for_gpu(const struct finder *finder, const struct trace_sample *sample)
{
    const struct tally *tally = sample->site == NONE ? NULL : &finder->tallies[sample->site];
    return tally && tally->with_the_gpu >= FEWEST_GPU_WAITS &&
           4 * tally->with_the_gpu >= 3 * tally->waits;
}

/* The longest run of samples asleep at one place. */
static struct sleep longest_sleep(const struct model *model, uint32_t call)
{
    const struct trace_sample *all = model->trace->samples.items;
    int64_t to_ns = model->trace->calls.items[call].start_ns;
    int64_t from_ns = to_ns - model_time_outside(model, call);
    struct sample_run run = samples_before(model, call);
    struct sleep longest = {.sample = NONE};
    struct sleep sleep = longest;
    for (const uint32_t *at = run.first; at < run.end; at++) {
        if (all[*at].state != THREAD_WAITING)
            continue;
        if (sleep.sample == NONE || all[sleep.sample].site != all[*at].site ||
            all[*at].start_ns > sleep.end_ns + 2 * HOST_WORK_NS)
            sleep = (struct sleep){
                .start_ns = max64(all[*at].start_ns, from_ns), .sample = *at, .blocker = NONE};
        sleep.end_ns = min64(all[*at].end_ns, to_ns);
        if (sleep.end_ns - sleep.start_ns > longest.end_ns - longest.start_ns)
            longest = sleep;
    }
    return longest;
}

/* `quiet_ns` is when the process was last in CUDA. A job that trains or has ranks is never out of
 * work. */
static bool has_no_work(const struct finder *finder, const struct sleep *sleep, int64_t quiet_ns)
{
    const struct trace *trace = finder->model->trace;
    const struct trace_sample *sample = &trace->samples.items[sleep->sample];
    int64_t from_ns = max64(sleep->start_ns, quiet_ns);
    return (sample->wait == WAITS_FOR_THREAD || sample->wait == WAITS_FOR_EVENT) &&
           !finder->trains && sample->site != NONE &&
           (sample->frame == NONE || finder->under_framework[sample->frame] == NONE) &&
           trace->processes.items[process_of(trace, sample)].rank < 0 &&
           !has_asked(finder, sample) && 2 * (sleep->end_ns - sleep->start_ns) >= HOST_WORK_NS &&
           (from_ns >= sleep->end_ns ||
            samples_followed(finder->model, sample, from_ns, sleep->end_ns) == NONE);
}

static bool ended_before(const struct trace *trace, uint32_t op, uint32_t call)
{
    return op != NONE && trace->ops.items[op].call < call &&
           trace->ops.items[op].end_ns <= trace->calls.items[call].start_ns;
}

static void classify(struct finder *finder, uint32_t call, int64_t quiet_ns)
{
    struct model *model = finder->model;
    const struct trace *trace = model->trace;
    struct call_facts *facts = &model->calls[call];
    struct sleep sleep = longest_sleep(model, call);
    if (sleep.sample == NONE)
        return;
    uint32_t process = trace_process_of_call(trace, call);
    if (waits_for_gpu(finder, &trace->samples.items[sleep.sample])) {
        uint32_t op = last_to_end(trace, process, sleep.start_ns, sleep.end_ns);
        sleep.cause = CAUSE_HOST_SYNC;
        sleep.blocker = ended_before(trace, op, call) ? op : NONE;
    } else if (facts->outside_cause && has_no_work(finder, &sleep, quiet_ns)) {
        uint32_t op = last_to_end(trace, process, NEVER_NS, sleep.end_ns);
        sleep.cause = CAUSE_NO_WORK;
        sleep.blocker = ended_before(trace, op, call) ? op : NONE;
        if (2 * (sleep.end_ns - quiet_ns) >= HOST_WORK_NS)
            array_push(&model->no_work,
                       (struct trace_overhead){.start_ns = max64(sleep.start_ns, quiet_ns),
                                               .end_ns = sleep.end_ns,
                                               .process = process});
    } else {
        return;
    }
    facts->has_sleep = true;
    if (model_time_outside(model, call) - (sleep.end_ns - sleep.start_ns) < HOST_WORK_NS)
        facts->outside_cause = CAUSE_NONE;
    map_put(&model->sleep_of, call, (uint32_t)model->sleeps.count);
    array_push(&model->sleeps, sleep);
}

/* JAX launches its backward pass from no frame of its own. But samples show it being traced, and
 * the names of its ranges show what was differentiated. */
static bool trains_with_jax(const struct trace *trace)
{
    if (frames_have_role(trace, FRAME_JAX_GRADIENT))
        return true;
    array_each (name, &trace->names)
        if (strstr(name->text, "transpose(jvp("))
            return true;
    return false;
}

void sleeps_find(struct model *model)
{
    const struct trace *trace = model->trace;
    if (!trace->samples.count)
        return;
    struct finder finder = {.model = model,
                            .under_asking = frames_under(trace, FRAME_AWAITS_ANSWER),
                            .under_framework = frames_under(trace, FRAME_FRAMEWORK),
                            .tallies = memory_zeroed(trace->sites.count, sizeof *finder.tallies),
                            .trains = trains_with_jax(trace)};
    uint32_t *under_backward = frames_under(trace, FRAME_BACKWARD);
    array_each (info, &trace->call_infos)
        finder.trains |= info->frame != NONE && under_backward[info->frame] != NONE;
    tally_waits(&finder, under_backward);
    int64_t *quiet_ns = memory_zeroed(trace->processes.count, sizeof *quiet_ns);
    for (uint32_t call = 0; call < trace->calls.count; call++) {
        const struct call_facts *facts = &model->calls[call];
        int64_t *own_ns = &quiet_ns[trace_process_of_call(trace, call)];
        if (model_time_outside(model, call) > EDGE_NS &&
            (!facts->outside_cause || facts->outside_cause == CAUSE_HOST_BUSY))
            classify(&finder, call, *own_ns);
        if (!model_is_query(model, call))
            *own_ns = max64(*own_ns, trace->calls.items[call].end_ns);
    }
    pauses_sort(&model->no_work);
    free(quiet_ns);
    free(under_backward);
    free(finder.tallies);
    free(finder.under_asking);
    free(finder.under_framework);
}
