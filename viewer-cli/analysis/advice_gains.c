#include "viewer-cli/analysis/advice_gains.h"

#include <string.h>

enum {
    REPLAYED_PARTS = 3,   /* bounds the cost */
    LEADING_FRACTION = 5, /* a choice: the least part of the time that the leading part has */
};

/* Of the gain of perfect overlap, what a second thread keeps at the least. bench/jobs/reader.cu
 * kept 79% on an H200. */
#define OVERLAP_KEPT 0.6

/* Not reading a result also saves the copy, the framework's work for it, and a thread that starts
 * cold. With JAX and CuPy on an H200, the gain was 1.55 and 1.75 times that of the wait alone. */
#define WITH_THE_READ 1.8

static enum relief relief_of(const struct part *part)
{
    return part->advice ? part->advice->relief : RELIEF_UNKNOWN;
}

/* Work that passes beside the rest of a step hides no more than that rest. */
static struct gain overlapped(const struct trial *trial, struct gain gain, int64_t host_ns)
{
    int64_t ns = clamp64(trial->span_ns - host_ns, 0, gain.ns);
    return (struct gain){ns, (int64_t)(OVERLAP_KEPT * (double)ns), ns};
}

/* Of the one part, or of all that have its help. */
static struct gain replay_without(struct trial *trial, const struct finding *finding,
                                  const struct part *part, bool with_others)
{
    const struct trace *trace = trial->forecast.model->trace;
    const struct parts *parts = &finding->parts;
    bool *goes = memory_zeroed(parts->all.count, sizeof *goes);
    array_each (other, &parts->all)
        goes[other->number] = other == part || (with_others && part->advice && other->advice &&
                                                other->advice->help == part->advice->help);
    struct scenario scenario = trial->scenario;
    int64_t *cuts_ns = memory_zeroed(trace->calls.count, sizeof *cuts_ns);
    scenario.there = call_set_create(trace);
    int64_t host_ns = 0;
    array_each (share, &parts->shares) {
        cuts_ns[share->call] += goes[share->number] ? share->ns : 0;
        host_ns += goes[share->number] ? share->ns : 0;
    }
    /* The advice on a line changes all its calls, and not only those that found the GPU idle. */
    struct advisor advisor = advisor_start(trace);
    for (uint32_t call = 0;
         relief_of(part) == RELIEF_REMOVES && with_others && call < trace->calls.count; call++)
        scenario.there.calls[call] =
            advice_for(&advisor, finding->cause, THREAD_RUNNING, WAITS_UNKNOWN,
                       trace_call_info_of(trace, call)->frame) == part->advice;
    advisor_free(&advisor);
    scenario.removed_there = part->advice ? part->advice->causes & ~CAUSE_BIT(CAUSE_HOST_BUSY) : 0;
    if (finding->cause == CAUSE_HOST_BUSY) {
        scenario.outside_cuts_ns = cuts_ns;
    } else {
        scenario.removed_there |= CAUSE_BIT(finding->cause);
        for (uint32_t call = 0; call < trace->calls.count; call++)
            scenario.there.calls[call] |= cuts_ns[call] > 0;
    }
    for (uint32_t op = 0; op < trace->ops.count; op++)
        scenario.there.ops[op] =
            trace->ops.items[op].call != NONE && scenario.there.calls[trace->ops.items[op].call];
    struct outcome outcome = forecast_try(&trial->forecast, &scenario);
    struct gain gain = forecast_gain(&trial->forecast, &scenario, &outcome,
                                     relief_of(part) == RELIEF_UNKNOWN &&
                                         (part->advice || finding->gain.is_ceiling));
    call_set_free(&scenario.there);
    free(cuts_ns);
    free(goes);
    return relief_of(part) == RELIEF_OVERLAPS ? overlapped(trial, gain, host_ns) : gain;
}

/* A part that has advice of its own goes before a larger one that has none. */
static void lead_with_advice(struct parts *parts, int64_t total_ns)
{
    array_each (part, &parts->all) {
        if (!part->advice || part->advice->relief != RELIEF_REMOVES ||
            LEADING_FRACTION * part->time_ns < total_ns)
            continue;
        struct part lead = *part;
        memmove(parts->all.items + 1, parts->all.items,
                (size_t)(part - parts->all.items) * sizeof lead);
        parts->all.items[0] = lead;
        return;
    }
}

static void add_parts(struct trial *trial, struct finding *finding)
{
    const struct model *model = trial->forecast.model;
    idle_list stretches = idle_find(model, trial->forecast.measured);
    size_t kept = 0;
    array_each (stretch, &stretches)
        if (trial->scenario.scope[stretch->ended_by])
            stretches.items[kept++] = *stretch;
    finding->parts = parts_find(model, finding->cause, stretches.items, kept);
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
                         : replay_without(trial, finding, part, false);
    }
    const struct part *first = finding->parts.all.count ? finding->parts.all.items : NULL;
    finding->advice = first ? first->advice : NULL;
    if (finding->advice)
        finding->advice_gain = replays ? replay_without(trial, finding, first, true) : first->gain;
    array_free(&finding->parts.shares);
}

void advice_gains_add(struct trial *trial, struct finding *finding)
{
    finding->advice_gain = finding->gain;
    if (cause_has_parts(finding->cause)) {
        add_parts(trial, finding);
        return;
    }
    finding->advice = advice_for_wait(trial->forecast.model, &finding->evidence.example);
    if (!finding->advice || !finding->gain.is_ceiling || finding->evidence.data != DATA_READ_BACK ||
        !finding->is_of_note)
        return;
    struct outcome outcome = trial_remove(trial, CAUSE_BIT(finding->cause));
    finding->advice_gain = trial_gain(trial, CAUSE_BIT(finding->cause), &outcome, false);
    struct gain *gain = &finding->advice_gain;
    gain->high_ns = max64(gain->high_ns, min64((int64_t)(WITH_THE_READ * (double)gain->ns),
                                               (trial->span_ns + gain->ns) / 2));
}
