#include "viewer-cli/analysis/findings/fix_gains.h"

#include "viewer-cli/analysis/findings/workers.h"
#include "viewer-cli/analysis/waits/fix_choice.h"

#include <math.h>

enum {
    /* These bound the cost. */
    REPLAYED_PARTS = 3,
    LEADING_PARTS = 20,

    FAR_MORE = 4, /* a choice: so many times another part's gain */
};

/* The time that advice takes away, over the time that stays, can be this much more than in the
 * replay: a thread that never sleeps also runs the rest faster. With the noise of the span, it was
 * chosen on all the jobs of bench/jobs that were written with the rules. */
#define RATIO_MORE 0.67
#define SPAN_NOISE 0.015
/* Without a framework, much of the idle time that stays is the cost of tracing. */
#define BARE_RATIO_MORE 1.0
/* A thread that was at work, and not asleep, gains less in that way: this share of the span. */
#define MOST_MORE_FOR_WORK 0.07

/* A replay only deletes work, and does not know what takes its place, so it gives a ceiling.
 * However quick the host gets, the GPU's own work stays. */
static struct gain ceiling_of(const struct trial *trial, const struct advisor *advisor,
                              enum cause cause, const struct outcome *outcome)
{
    int64_t ns = clamp64(outcome->gain_ns, 0, trial->span_ns);
    double unit_ns = (double)ns * (double)(trial->span_ns - ns) / (double)max64(trial->span_ns, 1);
    double more_ns = unit_ns * (advisor->sees_framework ? RATIO_MORE : BARE_RATIO_MORE);
    if (cause_is_host_work(cause))
        more_ns = fmin(more_ns, MOST_MORE_FOR_WORK * (double)trial->span_ns);
    double noise_ns = fmin(SPAN_NOISE * (double)trial->span_ns, (double)ns / 4);
    int64_t most_ns = min64(trial->span_ns,
                            max64(ns, trial->span_ns - outcome->after.busy_ns) + llround(noise_ns));
    return (struct gain){
        .ns = ns, .high_ns = min64(most_ns, ns + llround(more_ns + noise_ns)), .is_ceiling = true};
}

/* Work that passes beside the rest of a step hides no more than that rest. */
static struct gain overlapped(const struct trial *trial, struct gain gain, int64_t host_ns)
{
    int64_t ns = clamp64(trial->span_ns - host_ns, 0, gain.ns);
    int64_t noise_ns = min64(ns / 4, llround(2 * SPAN_NOISE * (double)trial->span_ns));
    return (struct gain){.ns = ns, .high_ns = ns + noise_ns, .is_ceiling = true};
}

/* The advice on a line changes all its calls, and not only those that found the GPU idle. */
static void choose_calls(struct scenario *scenario, const struct advisor *advisor,
                         const struct model *model, const struct finding *finding)
{
    enum cause cause = finding->cause;
    const struct advice *advice = finding->fix.advice;
    const struct trace *trace = model->trace;
    /* By frame, and for calls without one by their info. */
    bool *lines = memory_zeroed(trace->frames.count + trace->call_infos.count, sizeof *lines);
    for (int round = 0; round < 2; round++)
        for (uint32_t call = 0; call < trace->calls.count; call++) {
            const struct sleep *sleep = model_sleep_before(model, call);
            struct situation situation = situation_of_call(model, cause, call, sleep);
            if (advice_for(advisor, situation) != advice)
                continue;
            bool *line =
                &lines[situation.frame == NONE ? trace->frames.count + trace->calls.items[call].info
                                               : advisor->lines[situation.frame]];
            /* A row that goes by a library's kernels fits all its lines, but only those that wait
             * change. */
            bool waits = sleep || model->calls[call].cause == cause;
            *line |= waits || !advice->kernel || cause_has_parts(cause);
            scenario->target_calls.calls[call] |= *line;
        }
    free(lines);
    scenario->removed_at_targets |= advice->causes & ~CAUSE_BIT(CAUSE_HOST_BUSY);
    if (advice->effect == FIX_SKIPS && !finding->fix.keeps_some_waits) {
        scenario->removed_at_targets |= causes_with(CAUSE_ON_HOST) & ~CAUSE_BIT(CAUSE_HOST_BUSY);
        scenario->removed_at_targets |= CAUSE_BIT(CAUSE_DISPATCH);
        scenario->keep_uncertain_waits = 0;
        scenario->independent = scenario->target_calls;
        scenario->drops_copies = true;
    }
}

static struct outcome try_at_targets(const struct trial *trial, const struct scenario *scenario)
{
    const struct trace *trace = trial->forecast.model->trace;
    for (uint32_t op = 0; op < trace->ops.count; op++)
        scenario->target_calls.ops[op] = trace->ops.items[op].call != NONE &&
                                         scenario->target_calls.calls[trace->ops.items[op].call];
    return forecast_try(&trial->forecast, scenario);
}

static bool has_same_help(const struct part *part, const struct part *other)
{
    return other->advice && other->advice->help == part->advice->help;
}

/* Garbage is collected where it is made, and a line moves to another thread whole. */
static bool goes_with(const struct part *part, const struct part *other)
{
    bool shares_line =
        other->place.file == part->place.file && other->place.line == part->place.line;
    return has_same_help(part, other) ||
           (shares_line && (other->state == THREAD_GC ||
                            (part->place.line && part->advice->effect == FIX_OVERLAPS)));
}

/* For advice on calls that wait. */
static struct gain replay_waits(const struct trial *trial, const struct advisor *advisor,
                                const struct finding *finding)
{
    struct scenario scenario = trial->scenario;
    scenario.target_calls = call_set_create(trial->forecast.model->trace);
    choose_calls(&scenario, advisor, trial->forecast.model, finding);
    struct outcome outcome = try_at_targets(trial, &scenario);
    call_set_free(&scenario.target_calls);
    return ceiling_of(trial, advisor, finding->cause, &outcome);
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
    scenario.target_calls = call_set_create(trace);
    int64_t host_ns = 0;
    array_each (share, &parts->shares) {
        cuts_ns[share->call] += goes[share->number] ? share->ns : 0;
        host_ns += goes[share->number]
                       ? trace_weigh(trace, model->calls[share->call].next_op, share->ns)
                       : 0;
    }
    for (uint32_t call = 0; follows_advice && call < trace->calls.count; call++)
        cuts_ns[call] -= min64(cuts_ns[call], workers_batch_ns(part->advice, finding->cause));
    if (follows_advice && advice_takes_away(part->advice))
        choose_calls(&scenario, advisor, model, finding);
    if (finding->cause == CAUSE_HOST_BUSY) {
        scenario.outside_cuts_ns = cuts_ns;
    } else {
        scenario.removed_at_targets |= CAUSE_BIT(finding->cause);
        for (uint32_t call = 0; call < trace->calls.count; call++)
            scenario.target_calls.calls[call] |= cuts_ns[call] > 0;
    }
    bool is_ceiling = part->advice || finding->gain.is_ceiling;
    struct outcome outcome = try_at_targets(trial, &scenario);
    struct gain gain = advice_takes_away(part->advice)
                           ? ceiling_of(trial, advisor, finding->cause, &outcome)
                           : forecast_gain(&trial->forecast, &scenario, &outcome, is_ceiling);
    call_set_free(&scenario.target_calls);
    free(cuts_ns);
    free(goes);
    return part->advice && part->advice->effect == FIX_OVERLAPS ? overlapped(trial, gain, host_ns)
                                                                : gain;
}

/* The first part is the one whose fix covers the most time. One piece of advice can cover several.
 */
static void lead_with_largest(struct parts *parts)
{
    struct part *lead = parts->all.items;
    int64_t most_ns = 0;
    for (struct part *part = lead; part && part < parts->all.items + parts->all.count; part++) {
        int64_t covered_ns = part->time_ns;
        if (part->advice && part - parts->all.items < LEADING_PARTS)
            array_each (other, &parts->all)
                covered_ns += other != part && has_same_help(part, other) ? other->time_ns : 0;
        lead = covered_ns > most_ns ? part : lead;
        most_ns = max64(most_ns, covered_ns);
    }
    for (; lead > parts->all.items; lead--) {
        struct part ahead = lead[-1];
        lead[-1] = *lead;
        *lead = ahead;
    }
}

/* The GPU can idle while a helper thread waits, though the time is lost elsewhere. Only the replays
 * show that. */
static void lead_with_gain(struct parts *parts)
{
    struct part *first = parts->all.items;
    array_each (part, &parts->all) {
        if (part->is_estimate || part->advice != first->advice ||
            part->gain.ns <= FAR_MORE * first->gain.ns)
            continue;
        struct part lead = *part;
        *part = *first;
        *first = lead;
    }
}

static bool is_replayed(const struct finding *finding)
{
    return finding->is_of_note && finding->rank_class != CLASS_ONE_OFF;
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
    workers_weigh(trial, &finding->parts);
    lead_with_largest(&finding->parts);
    array_each (part, &finding->parts.all) {
        part->is_estimate = !is_replayed(finding) ||
                            part - finding->parts.all.items >= REPLAYED_PARTS ||
                            20 * part->time_ns < total_ns;
        double share = (double)part->time_ns / (double)max64(total_ns, 1);
        part->gain = part->is_estimate
                         ? gain_part(&finding->gain, (int64_t)((double)finding->gain.ns * share))
                         : replay_without(trial, advisor, finding, part, false);
    }
    lead_with_gain(&finding->parts);
}

/* `part` is the one whose advice the fix is, or NULL. */
static struct gain gain_of_advice(struct trial *trial, const struct advisor *advisor,
                                  const struct finding *finding, const struct part *part)
{
    const struct advice *advice = finding->fix.advice;
    bool is_for_waits = !part || !(advice->causes & CAUSE_BIT(CAUSE_HOST_BUSY));
    if (is_replayed(finding) && finding->cause == CAUSE_RECOMPILES)
        return ceiling_of(
            trial, advisor, finding->cause,
            &(struct outcome){.gain_ns = finding->gain.ns, .after = trial->forecast.replayed});
    if (is_replayed(finding) && advice_takes_away(advice) && is_for_waits)
        return replay_waits(trial, advisor, finding);
    if (is_replayed(finding) && part)
        return replay_without(trial, advisor, finding, part, true);
    return gain_as_ceiling(part ? part->gain : finding->gain);
}

/* The cause's own help is not for the parts that have advice of their own. */
static struct gain gain_of_own_help(const struct finding *finding)
{
    if (finding->rank_class == CLASS_MASKED)
        return finding->joint_gain;
    double total_ns = 0;
    double own_ns = 0;
    array_each (part, &finding->parts.all) {
        total_ns += (double)part->time_ns;
        own_ns += part->advice ? 0 : (double)part->time_ns;
    }
    if (finding->cause != CAUSE_HOST_BUSY || own_ns >= total_ns)
        return finding->gain;
    return gain_part(&finding->gain, max64(finding->parts.all.items->gain.ns,
                                           llround((double)finding->gain.ns * own_ns / total_ns)));
}

static void add_fix(struct trial *trial, const struct advisor *advisor, struct finding *finding)
{
    if (cause_has_parts(finding->cause))
        add_parts(trial, advisor, finding);
    const struct part *first = finding->parts.all.items;
    first = first && first->advice ? first : NULL;
    const struct evidence *evidence = &finding->evidence;
    struct fix_case given = {.wait = evidence->example,
                             .data = evidence->data,
                             .of_part = first ? first->advice : NULL,
                             .is_in_graphs = 2 * evidence->in_graphs_ns > evidence->waited_ns,
                             .is_one_off = finding->rank_class == CLASS_ONE_OFF,
                             .outlasts_rest = 2 * finding->gain.ns > trial->span_ns,
                             .outlasts_gpu =
                                 finding->gain.ns > 2 * trial->forecast.recorded.busy_ns};
    /* The help is for the first line, at which the host may receive nothing. */
    bool reads_elsewhere = given.data == DATA_READ_BACK && finding->sites.count &&
                           finding->sites.items->evidence.data != DATA_READ_BACK;
    given.data = reads_elsewhere ? DATA_UNKNOWN : given.data;
    finding->fix = fix_choose(advisor, trial->forecast.model, &given);
    finding->fix.keeps_some_waits = finding->needed_waits;
    finding->fix.gain = finding->fix.advice ? gain_of_advice(trial, advisor, finding, first)
                                            : gain_of_own_help(finding);
    array_free(&finding->parts.shares);
}

/* Advice that fits several causes is one fix, and so has one gain. */
static void merge_fixes(struct finding *a, struct finding *b)
{
    bool are_major = a->rank_class != CLASS_MINOR && b->rank_class != CLASS_MINOR;
    if (!a->fix.advice || a->fix.advice != b->fix.advice || a->repeats_fix || b->repeats_fix ||
        !(are_major || advice_takes_away(a->fix.advice)))
        return;
    a->fix.gain = b->fix.gain = a->fix.gain.ns >= b->fix.gain.ns ? a->fix.gain : b->fix.gain;
    if (are_major)
        (a->gain.ns >= b->gain.ns ? b : a)->repeats_fix = true;
    else if (a->rank_class != b->rank_class)
        (a->rank_class == CLASS_MINOR ? a : b)->repeats_fix = true;
}

void fix_gains_add(struct trial *trial, finding_list *findings, size_t first, bool has_micro_steps)
{
    if (first == findings->count)
        return;
    struct advisor advisor = advisor_start(trial->forecast.model->trace);
    advisor.has_micro_steps = has_micro_steps;
    for (size_t i = first; i < findings->count; i++)
        add_fix(trial, &advisor, &findings->items[i]);
    advisor_free(&advisor);
    for (size_t i = first; i < findings->count; i++)
        for (size_t other = first; other < i; other++)
            merge_fixes(&findings->items[other], &findings->items[i]);
}
