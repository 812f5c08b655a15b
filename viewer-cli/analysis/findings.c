#include "viewer-cli/analysis/findings.h"

#include "base/progress.h"
#include "viewer-cli/analysis/selection.h"

/* Shares of the span. */
#define STREAM_ORDER_OF_NOTE 0.10
#define LONG_WAITS 0.05
#define WORTH_LISTING 0.005
#define MORE_OVERLAP 0.10 /* what a fix must add to streams that mostly overlap already */

enum {
    REPLAYED_SITES = 10,
    /* What tracing adds to a launch, by bench/tracing.py: in a bare loop, in PyTorch, and there
     * under other tools. */
    TRACED_BARE_NS = 1500,
    TRACED_FRAMEWORK_NS = 3500,
    TRACED_BY_OTHERS_NS = 9500,
};

/* Orderings that a blocking host hides: it never lets work reach them early enough to wait. */
static const enum cause hidden_orderings[] = {CAUSE_DEFAULT_STREAM, CAUSE_LAZY_LOAD};

struct trial {
    const struct model *model;
    struct scenario scenario; /* whose waits are fixed */
    const bool *measured;     /* whose span is compared */
    struct usage before;      /* in the replay with nothing changed */
    int64_t span_ns;          /* as recorded */
};

struct outcome {
    int64_t gain_ns;
    bool adds_overlap;
};

static struct trial trial_of(const struct model *model, const struct usage *baseline,
                             const bool *fixed, const bool *measured)
{
    struct usage recorded = usage_measure(model, NULL, measured);
    return (struct trial){model,
                          {.scope = fixed, .first_op = selection_first(model, measured)},
                          measured,
                          *baseline,
                          recorded.span_ns -
                              model_paused_within(model, recorded.first_ns, recorded.last_ns)};
}

static bool reaches(const struct trial *trial, int64_t ns, double share)
{
    return ns > 0 && (double)ns >= share * (double)trial->span_ns;
}

static double overlap_share(const struct usage *usage)
{
    return (double)usage->overlap_ns / (double)max64(usage->busy_ns, 1);
}

/* Work moved alongside other work if the busy time shrank by more than the work did. A fix that
 * also shortens the work hides that, but leaves more of what remains overlapped. */
static bool adds_overlap(const struct trial *trial, const struct usage *after)
{
    const struct usage *before = &trial->before;
    int64_t saved_ns =
        before->busy_ns - after->busy_ns - max64(0, before->summed_ns - after->summed_ns);
    return reaches(trial, saved_ns, overlap_share(before) > 0.5 ? MORE_OVERLAP : OF_NOTE) ||
           (reaches(trial, before->busy_ns - after->busy_ns, MORE_OVERLAP) &&
            overlap_share(after) - overlap_share(before) >= MORE_OVERLAP);
}

static struct outcome try_scenario(const struct trial *trial, const struct scenario *scenario)
{
    struct schedule schedule;
    progress_show("replaying", 0, 0);
    replay_run(&schedule, trial->model, scenario);
    struct usage after = usage_measure(trial->model, &schedule, trial->measured);
    schedule_free(&schedule);

    return (struct outcome){clamp64(trial->before.span_ns - after.span_ns, 0, trial->span_ns),
                            adds_overlap(trial, &after)};
}

static struct outcome try_removing(const struct trial *trial, uint32_t causes)
{
    struct scenario scenario = trial->scenario;
    scenario.removed = causes;
    return try_scenario(trial, &scenario);
}

static int64_t gain_at_site(const struct trial *trial, const struct finding *finding,
                            const struct site_share *share)
{
    const struct trace *trace = trial->model->trace;
    bool *chosen = sites_of_share(trace, share);
    int64_t gain_ns = finding->gain_ns;
    if (sites_share_cause(trial->model, chosen, finding->cause)) {
        struct scenario scenario = trial->scenario;
        scenario.removed_there = CAUSE_BIT(finding->cause);
        scenario.there = call_set_create(trace);
        sites_add_calls(trace, chosen, &scenario.there);
        gain_ns = try_scenario(trial, &scenario).gain_ns;
        call_set_free(&scenario.there);
    }
    free(chosen);
    return gain_ns;
}

static void replay_largest_site(const struct trial *trial, struct finding *first,
                                struct finding *end)
{
    const struct finding *owner = NULL;
    struct site_share *largest = NULL;
    for (const struct finding *finding = first; finding < end; finding++) {
        array_each (share, &finding->sites) {
            if (share->is_estimate && finding_is_of_note(finding) &&
                (!largest || share->gain_ns > largest->gain_ns)) {
                owner = finding;
                largest = share;
            }
        }
    }
    if (largest) {
        largest->gain_ns = gain_at_site(trial, owner, largest);
        largest->is_estimate = false;
    }
}

static int compare_sites(const void *left, const void *right)
{
    const struct site_share *a = left;
    const struct site_share *b = right;
    int order = compare64(b->gain_ns, a->gain_ns);
    order = order ? order : compare64(b->evidence.waited_ns, a->evidence.waited_ns);
    return order ? order : compare64(a->evidence.example.op, b->evidence.example.op);
}

/* Splits the findings from `first` on over their sites, and replays the largest. */
static void add_sites(const struct trial *trial, finding_list *findings, size_t first, int replays)
{
    if (first == findings->count)
        return;
    site_list by_cause[CAUSE_COUNT] = {0};
    sites_gather(trial->model, trial->scenario.scope, by_cause);
    struct finding *end = findings->items + findings->count;
    for (struct finding *finding = findings->items + first; finding < end; finding++) {
        finding->sites = by_cause[finding->cause];
        by_cause[finding->cause] = (site_list){0};
        array_each (share, &finding->sites) {
            share->gain_ns =
                (int64_t)((double)finding->gain_ns * (double)share->evidence.waited_ns /
                          (double)max64(finding->evidence.waited_ns, 1));
            share->is_estimate = true;
        }
    }
    while (replays--)
        replay_largest_site(trial, findings->items + first, end);
    for (struct finding *finding = findings->items + first; finding < end; finding++) {
        array_sort(&finding->sites, compare_sites);
        if (finding->sites.count)
            finding->evidence.example = finding->sites.items[0].evidence.example;
    }
    for (enum cause cause = 0; cause < CAUSE_COUNT; cause++)
        array_free(&by_cause[cause]);
}

static enum standing standing_of(const struct trial *trial, const struct finding *finding)
{
    if (finding->cause == CAUSE_STREAM_ORDER)
        return reaches(trial, finding->gain_ns, STREAM_ORDER_OF_NOTE) ? STANDING_STREAM_ORDER
                                                                      : STANDING_MINOR;
    if (reaches(trial, finding->gain_ns, OF_NOTE))
        return STANDING_OF_NOTE;
    return cause_has(finding->cause, CAUSE_IS_LIMIT) &&
                   reaches(trial, finding->evidence.waited_ns, LONG_WAITS)
               ? STANDING_LIMIT
               : STANDING_MINOR;
}

static void weigh_tracing(const struct trial *trial, struct finding *finding)
{
    bool is_imported =
        trace_process_of(trial->model->trace, finding->evidence.example.op)->is_imported;
    int64_t launches = evidence_count(&finding->evidence);
    finding->tracer_low_ns = min64(finding->gain_ns, launches * TRACED_BARE_NS);
    finding->tracer_high_ns = min64(
        finding->gain_ns, launches * (is_imported ? TRACED_BY_OTHERS_NS : TRACED_FRAMEWORK_NS));
}

static struct finding weigh(const struct trial *trial, uint32_t device,
                            const struct evidence *evidence)
{
    enum cause cause = evidence->example.cause;
    struct finding finding = {cause, device, .evidence = *evidence, .span_ns = trial->span_ns};
    if (!cause_has(cause, CAUSE_NO_FIX)) {
        struct outcome outcome = try_removing(trial, CAUSE_BIT(cause));
        finding.gain_ns = outcome.gain_ns;
        finding.keeps_streams_apart =
            outcome.adds_overlap && cause != CAUSE_STREAM_ORDER && cause != CAUSE_GPU_FULL;
    }
    if (cause == CAUSE_LAUNCH_BOUND)
        weigh_tracing(trial, &finding);
    finding.standing = standing_of(trial, &finding);
    return finding;
}

/* Whether all that a fix could take away is too little to replay. That is known only for time on
 * the host that waits for nothing. */
static bool is_negligible(const struct trial *trial, const struct evidence *evidence)
{
    const struct model *model = trial->model;
    enum cause cause = evidence->example.cause;
    int64_t total_ns = evidence->waited_ns;
    if (cause != CAUSE_HOST_BUSY && cause != CAUSE_SLOW_CALL && cause != CAUSE_PROFILER)
        return false;
    for (uint32_t call = 0; call < model->trace->calls.count; call++) {
        const struct call_facts *facts = &model->calls[call];
        const struct trace_call *row = &model->trace->calls.items[call];
        if (facts->cause != cause && facts->outside_cause != cause)
            continue;
        if (!scenario_shortens(&(struct scenario){CAUSE_BIT(cause), .scope = trial->scenario.scope,
                                                  .first_op = trial->scenario.first_op},
                               model, cause, call, row->end_ns))
            continue;
        if (facts->cause == cause && facts->awaits)
            return false;
        total_ns += row->end_ns - row->start_ns + model_time_outside(model, call);
    }
    return !reaches(trial, total_ns, WORTH_LISTING);
}

/* A long wait whose fix gains little is listed too, so that the user does not chase it. */
static bool is_worth_listing(const struct trial *trial, const struct finding *finding)
{
    if (finding->standing != STANDING_MINOR)
        return true;
    if (finding->cause == CAUSE_STREAM_ORDER)
        return reaches(trial, finding->gain_ns, OF_NOTE);
    return reaches(trial, finding->gain_ns, WORTH_LISTING) ||
           (finding->cause != CAUSE_LAUNCH_BOUND &&
            reaches(trial, finding->evidence.waited_ns, OF_NOTE));
}

/* Finds out which of the causes that gain nothing alone the whole gain depends on. */
static void unmask(const struct trial *trial, struct finding *candidates, uint32_t all,
                   struct outcome together)
{
    for (enum cause cause = 0; cause < CAUSE_COUNT; cause++) {
        struct finding *finding = &candidates[cause];
        if (!(all & CAUSE_BIT(cause)) || finding_is_of_note(finding))
            continue;
        struct outcome without = try_removing(trial, all & ~CAUSE_BIT(cause));
        int64_t joint_gain_ns = together.gain_ns - without.gain_ns;
        if (!reaches(trial, joint_gain_ns - finding->gain_ns, LONG_WAITS))
            continue;
        finding->joint_gain_ns = joint_gain_ns;
        finding->standing = STANDING_MASKED;
        finding->keeps_streams_apart = together.adds_overlap && cause != CAUSE_GPU_FULL;
    }
}

int64_t findings_of_steady_state(finding_list *findings, const struct model *model,
                                 const struct usage *baseline, uint32_t device, const bool *steady)
{
    struct trial trial = trial_of(model, baseline, steady, steady);
    struct evidence evidence[CAUSE_COUNT];
    evidence_gather(model, steady, evidence);

    struct finding candidates[CAUSE_COUNT] = {0};
    uint32_t all = 0;
    int64_t summed_gain_ns = 0;
    for (enum cause cause = CAUSE_NONE + 1; cause < CAUSE_COUNT; cause++) {
        /* Without a device's limits, there is no telling whether more streams would find room. */
        if (!evidence_count(&evidence[cause]) ||
            (cause == CAUSE_STREAM_ORDER &&
             !model->trace->devices.items[device].arch.max_threads) ||
            is_negligible(&trial, &evidence[cause]))
            continue;
        candidates[cause] = weigh(&trial, device, &evidence[cause]);
        if (cause != CAUSE_STREAM_ORDER && !cause_has(cause, CAUSE_NO_FIX)) {
            all |= CAUSE_BIT(cause);
            summed_gain_ns += candidates[cause].gain_ns;
        }
    }
    for (size_t i = 0; all && i < COUNT_OF(hidden_orderings); i++) {
        enum cause cause = hidden_orderings[i];
        struct evidence masked = candidates[cause].cause ? (struct evidence){0}
                                                         : evidence_of_masked(model, steady, cause);
        if (evidence_count(&masked)) {
            candidates[cause] = (struct finding){cause, device, STANDING_MINOR, .evidence = masked,
                                                 .span_ns = trial.span_ns};
            all |= CAUSE_BIT(cause);
        }
    }

    struct outcome together = {summed_gain_ns};
    if (all & (all - 1))
        together = try_removing(&trial, all);
    if (reaches(&trial, together.gain_ns - summed_gain_ns, LONG_WAITS))
        unmask(&trial, candidates, all, together);
    size_t first = findings->count;
    for (enum cause cause = 0; cause < CAUSE_COUNT; cause++)
        if (candidates[cause].cause && is_worth_listing(&trial, &candidates[cause]))
            array_push(findings, candidates[cause]);
    add_sites(&trial, findings, first, REPLAYED_SITES);
    return together.gain_ns;
}

void findings_of_one_off_phases(finding_list *findings, const struct model *model,
                                const struct usage *baseline, uint32_t device, const bool *whole,
                                const bool *steady)
{
    /* The wait of the steady state's first operation is the end of the start-up. */
    bool *one_off = memory_zeroed(model->trace->ops.count, sizeof *one_off);
    for (uint32_t op = 0; op < model->trace->ops.count; op++)
        one_off[op] = whole[op] && !steady[op];
    one_off[selection_first(model, steady)] = true;

    struct trial trial = trial_of(model, baseline, one_off, whole);
    struct evidence evidence[CAUSE_COUNT];
    evidence_gather(model, one_off, evidence);
    size_t first = findings->count;
    for (enum cause cause = CAUSE_NONE + 1; cause < CAUSE_COUNT; cause++) {
        if (cause == CAUSE_STREAM_ORDER || !reaches(&trial, evidence[cause].waited_ns, OF_NOTE))
            continue;
        struct finding finding = weigh(&trial, device, &evidence[cause]);
        if (finding.standing != STANDING_OF_NOTE)
            continue;
        finding.standing = STANDING_ONE_OFF;
        array_push(findings, finding);
    }
    add_sites(&trial, findings, first, 0);
    free(one_off);
}

static int compare_findings(const void *left, const void *right)
{
    const struct finding *a = left;
    const struct finding *b = right;
    const int orders[] = {
        compare64(a->standing, b->standing),
        a->standing == STANDING_LIMIT ? 0 : compare64(b->joint_gain_ns, a->joint_gain_ns),
        a->standing == STANDING_LIMIT ? 0 : compare64(b->gain_ns, a->gain_ns),
        compare64(b->evidence.waited_ns, a->evidence.waited_ns),
        compare64(a->device, b->device),
        compare64(a->cause, b->cause),
    };
    for (size_t i = 0; i < COUNT_OF(orders); i++)
        if (orders[i])
            return orders[i];
    return 0;
}

void findings_rank(finding_list *findings)
{
    array_sort(findings, compare_findings);
}

void findings_free(finding_list *findings)
{
    array_each (finding, findings)
        array_free(&finding->sites);
    array_free(findings);
}
