#include "viewer-cli/analysis/findings/advice_gains.h"

#include <math.h>
#include <string.h>

enum {
    REPLAYED_PARTS = 3,   /* bounds the cost */
    LEADING_FRACTION = 5, /* a choice: the least part of the time that the leading part has */
};

/* Of the gain of perfect overlap, what a second thread keeps at the least. bench/jobs/reader.cu
 * kept 79% on an H200. */
#define OVERLAP_KEPT 0.6

/* The time that advice takes away, over the time that stays, may be this much less or more than in
 * the replay. It is mostly more: a thread that never sleeps also runs the rest faster. With the
 * noise of the span, these were chosen on the jobs of bench/jobs that were written with the rules.
 */
#define RATIO_LESS 0.12
#define RATIO_MORE 0.67
#define SPAN_NOISE 0.015

/* A thread that sleeps in each step, as JAX's do for a result, launches slowly once it is woken.
 * Without the sleep, launching in bench/jobs/factors.py took less than half as long. */
#define WAKEFUL_DRIFT (-0.4)

/* However quick the host gets, the GPU's own work stays. */
static struct gain with_range(const struct trial *trial, const struct outcome *outcome)
{
    int64_t ns = clamp64(outcome->gain_ns, 0, trial->span_ns);
    double unit_ns = (double)ns * (double)(trial->span_ns - ns) / (double)max64(trial->span_ns, 1);
    double noise_ns = fmin(SPAN_NOISE * (double)trial->span_ns, (double)ns / 4);
    int64_t most_ns = min64(trial->span_ns,
                            max64(ns, trial->span_ns - outcome->after.busy_ns) + llround(noise_ns));
    return (struct gain){ns, max64(0, ns - llround(RATIO_LESS * unit_ns + 2 * noise_ns)),
                         min64(most_ns, ns + llround(RATIO_MORE * unit_ns + noise_ns))};
}

/* Work that passes beside the rest of a step hides no more than that rest. */
static struct gain overlapped(const struct trial *trial, struct gain gain, int64_t host_ns)
{
    int64_t ns = clamp64(trial->span_ns - host_ns, 0, gain.ns);
    return (struct gain){ns, (int64_t)(OVERLAP_KEPT * (double)ns),
                         ns + min64(ns / 4, llround(2 * SPAN_NOISE * (double)trial->span_ns))};
}

/* The advice on a line changes all its calls, and not only those that found the GPU idle. */
static void choose_calls(struct scenario *scenario, const struct advisor *advisor,
                         const struct model *model, enum cause cause, const struct advice *advice)
{
    const struct trace *trace = model->trace;
    bool *lines = memory_zeroed(trace->frames.count, sizeof *lines);
    for (int round = 0; round < 2; round++)
        for (uint32_t call = 0; call < trace->calls.count; call++) {
            const struct sleep *sleep = model_sleep_before(model, call);
            uint32_t frame = sleep ? trace->samples.items[sleep->sample].frame
                                   : trace_call_info_of(trace, call)->frame;
            if (frame == NONE || advice_for(advisor, (struct situation){cause, frame}) != advice)
                continue;
            /* A row that goes by a library's kernels fits all its lines, but only those that wait
             * change. */
            bool waits = sleep || model->calls[call].cause == cause;
            lines[frame] |= waits || !advice->kernel || cause_has_parts(cause);
            scenario->there.calls[call] |= lines[frame];
            if (sleep && sleep->cause == CAUSE_HOST_SYNC && advice->relief == RELIEF_SKIPS)
                scenario->launching_drift = WAKEFUL_DRIFT;
        }
    free(lines);
    scenario->removed_there |= advice->causes & ~CAUSE_BIT(CAUSE_HOST_BUSY);
    if (advice->relief == RELIEF_SKIPS) {
        scenario->removed_there |= causes_with(CAUSE_ON_HOST) & ~CAUSE_BIT(CAUSE_HOST_BUSY);
        scenario->doubts_stay = 0;
        scenario->independent = scenario->there;
        scenario->drops_copies = true;
    }
}

static struct outcome try_there(const struct trial *trial, const struct scenario *scenario)
{
    const struct trace *trace = trial->forecast.model->trace;
    for (uint32_t op = 0; op < trace->ops.count; op++)
        scenario->there.ops[op] =
            trace->ops.items[op].call != NONE && scenario->there.calls[trace->ops.items[op].call];
    return forecast_try(&trial->forecast, scenario);
}

/* Garbage is collected where it is made, and a line moves to another thread whole. */
static bool goes_with(const struct part *part, const struct part *other)
{
    bool shares_line =
        other->place.file == part->place.file && other->place.line == part->place.line;
    return (other->advice && other->advice->help == part->advice->help) ||
           (shares_line && (other->state == THREAD_GC ||
                            (part->place.line && part->advice->relief == RELIEF_OVERLAPS)));
}

/* For advice on calls that wait. */
static struct gain replay_waits(const struct trial *trial, const struct advisor *advisor,
                                const struct finding *finding)
{
    struct scenario scenario = trial->scenario;
    scenario.there = call_set_create(trial->forecast.model->trace);
    choose_calls(&scenario, advisor, trial->forecast.model, finding->cause, finding->advice);
    struct outcome outcome = try_there(trial, &scenario);
    /* Another way to the same end launches something too, so only some of the launching goes. */
    if (finding->advice->relief == RELIEF_REMOVES &&
        scenario.removed_there & CAUSE_BIT(CAUSE_LAUNCH_BOUND)) {
        scenario.removed_there &= ~CAUSE_BIT(CAUSE_LAUNCH_BOUND);
        outcome.gain_ns = (outcome.gain_ns + try_there(trial, &scenario).gain_ns) / 2;
    }
    call_set_free(&scenario.there);
    return with_range(trial, &outcome);
}

/* Of the one part, or of all that following its advice takes away. */
static struct gain replay_without(struct trial *trial, const struct advisor *advisor,
                                  const struct finding *finding, const struct part *part,
                                  bool follows_advice)
{
    const struct model *model = trial->forecast.model;
    const struct trace *trace = model->trace;
    const struct parts *parts = &finding->parts;
    bool *goes = memory_zeroed(parts->all.count, sizeof *goes);
    array_each (other, &parts->all)
        goes[other->number] = other == part || (follows_advice && goes_with(part, other));
    struct scenario scenario = trial->scenario;
    int64_t *cuts_ns = memory_zeroed(trace->calls.count, sizeof *cuts_ns);
    scenario.there = call_set_create(trace);
    int64_t host_ns = 0;
    array_each (share, &parts->shares) {
        cuts_ns[share->call] += goes[share->number] ? share->ns : 0;
        host_ns += goes[share->number]
                       ? trace_weigh(trace, model->calls[share->call].next_op, share->ns)
                       : 0;
    }
    bool is_sure = follows_advice && advice_takes_away(part->advice);
    if (is_sure)
        choose_calls(&scenario, advisor, model, finding->cause, part->advice);
    if (finding->cause == CAUSE_HOST_BUSY) {
        scenario.outside_cuts_ns = cuts_ns;
    } else {
        scenario.removed_there |= CAUSE_BIT(finding->cause);
        for (uint32_t call = 0; call < trace->calls.count; call++)
            scenario.there.calls[call] |= cuts_ns[call] > 0;
    }
    enum relief relief = advice_relief(part->advice);
    bool is_ceiling =
        relief == RELIEF_TRIMS || (!relief && (part->advice || finding->gain.is_ceiling));
    struct outcome outcome = try_there(trial, &scenario);
    struct gain gain = is_sure ? with_range(trial, &outcome)
                               : forecast_gain(&trial->forecast, &scenario, &outcome, is_ceiling);
    call_set_free(&scenario.there);
    free(cuts_ns);
    free(goes);
    return relief == RELIEF_OVERLAPS ? overlapped(trial, gain, host_ns) : gain;
}

/* A part that has advice of its own goes before a larger one that has none. */
static void lead_with_advice(struct parts *parts, int64_t total_ns)
{
    array_each (part, &parts->all) {
        if (!advice_takes_away(part->advice) || LEADING_FRACTION * part->time_ns < total_ns)
            continue;
        struct part lead = *part;
        memmove(parts->all.items + 1, parts->all.items,
                (size_t)(part - parts->all.items) * sizeof lead);
        parts->all.items[0] = lead;
        return;
    }
}

static void add_parts(struct trial *trial, const struct advisor *advisor, struct finding *finding)
{
    const struct model *model = trial->forecast.model;
    idle_list stretches = idle_find(model, trial->forecast.measured);
    size_t kept = 0;
    array_each (stretch, &stretches)
        if (trial->scenario.scope[stretch->ended_by])
            stretches.items[kept++] = *stretch;
    finding->parts = parts_find(advisor, model, finding->cause, stretches.items, kept);
    array_free(&stretches);
    int64_t total_ns = 0;
    array_each (part, &finding->parts.all)
        total_ns += part->time_ns;
    lead_with_advice(&finding->parts, total_ns);
    bool replays = finding->is_of_note && finding->standing != STANDING_ONE_OFF;
    array_each (part, &finding->parts.all) {
        part->is_estimate = !replays || part - finding->parts.all.items >= REPLAYED_PARTS ||
                            20 * part->time_ns < total_ns;
        part->gain = part->is_estimate
                         ? gain_part(&finding->gain,
                                     (int64_t)((double)finding->gain.ns * (double)part->time_ns /
                                               (double)max64(total_ns, 1)))
                         : replay_without(trial, advisor, finding, part, false);
    }
    const struct part *first = finding->parts.all.count ? finding->parts.all.items : NULL;
    finding->advice = first ? first->advice : NULL;
    if (finding->advice && !replays)
        finding->advice_gain = first->gain;
    else if (finding->advice)
        finding->advice_gain = advice_takes_away(finding->advice) &&
                                       !(finding->advice->causes & CAUSE_BIT(CAUSE_HOST_BUSY))
                                   ? replay_waits(trial, advisor, finding)
                                   : replay_without(trial, advisor, finding, first, true);
    array_free(&finding->parts.shares);
}

void advice_gains_add(struct trial *trial, struct finding *finding)
{
    finding->advice_gain = finding->gain;
    const struct model *model = trial->forecast.model;
    struct advisor advisor = advisor_start(model->trace);
    if (cause_has_parts(finding->cause)) {
        add_parts(trial, &advisor, finding);
    } else {
        finding->advice = advice_for_wait(&advisor, model, &finding->evidence.example);
        if (advice_takes_away(finding->advice) && finding->is_of_note &&
            finding->standing != STANDING_ONE_OFF)
            finding->advice_gain = replay_waits(trial, &advisor, finding);
        else if (advice_relief(finding->advice) == RELIEF_TRIMS)
            finding->advice_gain = (struct gain){finding->gain.ns, 0, finding->gain.high_ns, true};
    }
    advisor_free(&advisor);
}
