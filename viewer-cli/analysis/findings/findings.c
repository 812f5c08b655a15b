#include "viewer-cli/analysis/findings/findings.h"

#include "viewer-cli/analysis/findings/fix_gains.h"
#include "viewer-cli/analysis/findings/site_gains.h"
#include "viewer-cli/analysis/measure/selection.h"
#include "viewer-cli/analysis/measure/tracer_cost.h"
#include "viewer-cli/analysis/steps/step_marks.h"

/* Shares of the span. These are choices of what deserves a reader's time, and no measurements. */
#define LONG_WAITS 0.05
#define WORTH_A_SWITCH 0.05 /* of type, layout or operator */
#define WORTH_LISTING 0.005
#define DOMINATING 0.4

enum {
    REPLAYED_SITES = 10, /* bounds the cost */
    MANY_STEPS = 10,
};

static double share_of_note(enum cause cause)
{
    if (cause_has(cause, CAUSE_SHORTENS_KERNELS))
        return WORTH_A_SWITCH;
    return cause_has(cause, CAUSE_REDESIGNS) ? LARGE_GAIN : OF_NOTE;
}

static void find_rank_class(const struct trial *trial, struct finding *finding)
{
    const struct model *model = trial->forecast.model;
    enum cause cause = finding->cause;
    bool redesigns = cause_has(cause, CAUSE_REDESIGNS);
    bool is_estimate = cause_has(cause, CAUSE_SHORTENS_KERNELS);
    double share = share_of_note(cause) * (is_estimate && finding->gain.is_ceiling ? 2 : 1);
    bool gains = trial_reaches(trial, finding->gain.ns - finding->tracer_low_ns, share);
    bool may_gain = !is_estimate && trial_reaches(trial, finding->gain.high_ns, LARGE_GAIN);
    finding->is_of_note = gains || (may_gain && finding_may_deadlock(model, finding));
    if (may_gain && cause_has(cause, CAUSE_REWRITES)) {
        finding->rank_class = CLASS_REWRITE;
        finding->is_of_note = false; /* until weigh_rewrites has seen the other findings */
    } else if (finding->is_of_note) {
        finding->rank_class = redesigns ? CLASS_REDESIGN : CLASS_OF_NOTE;
    } else if (may_gain) {
        finding->rank_class = CLASS_UNCERTAIN;
    } else {
        bool is_limit = cause_has(cause, CAUSE_IS_LIMIT) &&
                        trial_reaches(trial, finding->evidence.waited_ns, LONG_WAITS);
        finding->rank_class = is_limit ? CLASS_LIMIT : CLASS_MINOR;
    }
}

/* One synchronization, made again and again with a step's worth of work in between, that leaves the
 * GPU little idle time. */
static bool only_closes_steps(const struct trial *trial, const struct finding *finding,
                              const struct outcome *outcome)
{
    const struct usage *before = &trial->forecast.replayed;
    const struct evidence *evidence = &finding->evidence;
    int64_t less_idle_ns = -forecast_added_idle_ns(&trial->forecast, outcome);
    return finding->cause == CAUSE_HOST_SYNC && !evidence->has_several_places &&
           evidence->data != DATA_SHARED &&
           STEP_FEWEST_OPS * evidence->holding_calls <= usage_op_count(before) &&
           2 * less_idle_ns < finding->gain.ns;
}

static void weigh_tracing(const struct trial *trial, struct finding *finding)
{
    struct tracer_cost cost = tracer_cost_of(trial->forecast.model, trial->forecast.measured);
    finding->tracer_low_ns = min64(finding->gain.ns, cost.low_ns);
    finding->tracer_high_ns = min64(finding->gain.ns, cost.high_ns);
}

/* `outcome` is that of removing its cause, if that has a fix. */
static struct finding weigh(struct trial *trial, uint32_t device, const struct evidence *evidence,
                            const struct outcome *outcome)
{
    enum cause cause = evidence->example.cause;
    struct finding finding = {
        .cause = cause, .device = device, .evidence = *evidence, .span_ns = trial->span_ns};
    finding.gain.is_ceiling = fix_ceilings(trial->forecast.model) & CAUSE_BIT(cause);
    if (!cause_has(cause, CAUSE_NO_FIX)) {
        finding.gain = trial_gain(trial, CAUSE_BIT(cause), outcome, finding_is_ceiling(&finding));
        finding.keeps_streams_apart =
            trial_adds_overlap(trial, outcome) && !cause_has(cause, CAUSE_NEVER_SERIALIZES);
        finding.only_closes_steps = only_closes_steps(trial, &finding, outcome);
        if (cause_has(cause, CAUSE_SHORTENS_KERNELS))
            finding.new_idle_ns = forecast_new_idle_ns(&trial->forecast, outcome);
    }
    /* Untraced, the host may keep up with kernels that gain twice as much. */
    if (cause == CAUSE_SMALL_GRID)
        finding.gain.high_ns =
            max64(finding.gain.high_ns,
                  min64(2 * finding.gain.ns,
                        min64(evidence->waited_ns, trial->forecast.recorded.busy_ns)));
    if (cause == CAUSE_LAUNCH_BOUND)
        weigh_tracing(trial, &finding);
    find_rank_class(trial, &finding);
    return finding;
}

/* `evidence` and `findings` are by cause. */
static void weigh_each(struct trial *trial, uint32_t device, const struct evidence *evidence,
                       cause_set causes, struct finding *findings)
{
    struct outcome outcomes[CAUSE_COUNT] = {0};
    trial_remove_each(trial, causes & ~causes_with(CAUSE_NO_FIX), outcomes);
    for (enum cause cause = 0; cause < CAUSE_COUNT; cause++)
        if (causes & CAUSE_BIT(cause))
            findings[cause] = weigh(trial, device, &evidence[cause], &outcomes[cause]);
}

/* Whether all that a fix could take away is too little to replay. That is known only for time in
 * kernels, and for time on the host that waits for nothing. */
static bool is_negligible(const struct trial *trial, const struct evidence *evidence)
{
    const struct model *model = trial->forecast.model;
    enum cause cause = evidence->example.cause;
    int64_t total_ns = evidence->waited_ns;
    if (cause_has(cause, CAUSE_REDESIGNS) && cause_has(cause, CAUSE_IN_KERNEL))
        return !trial_reaches(trial, total_ns, OF_NOTE);
    if (!cause_has(cause, CAUSE_IS_HOST_TIME))
        return false;
    for (uint32_t call = 0; call < model->trace->calls.count; call++) {
        const struct call_facts *facts = &model->calls[call];
        const struct trace_call *row = &model->trace->calls.items[call];
        if (facts->cause != cause && facts->outside_cause != cause)
            continue;
        if (!scenario_shortens(&(struct scenario){.removed = CAUSE_BIT(cause),
                                                  .scope = trial->scenario.scope,
                                                  .first_op = trial->scenario.first_op},
                               model, cause, call, row->end_ns))
            continue;
        if (facts->cause == cause && facts->awaits)
            return false;
        total_ns += trace_weigh(model->trace, facts->next_op,
                                row->end_ns - row->start_ns + model_time_outside(model, call));
    }
    return !trial_reaches(trial, total_ns, WORTH_LISTING);
}

/* A long wait whose fix gains little is listed too, so that the user does not chase it. */
static bool is_worth_listing(const struct trial *trial, const struct finding *finding)
{
    if (finding->cause == CAUSE_EVENT_WAIT && finding->evidence.data == DATA_SHARED)
        return finding->is_of_note || finding->rank_class == CLASS_MASKED;
    if (finding->rank_class != CLASS_MINOR)
        return true;
    if (finding->cause == CAUSE_SLOW_KERNEL)
        return false;
    if (cause_has(finding->cause, CAUSE_REDESIGNS))
        return trial_reaches(trial, finding->gain.ns, OF_NOTE);
    return trial_reaches(trial, finding->gain.ns, WORTH_LISTING) ||
           (finding->cause != CAUSE_LAUNCH_BOUND &&
            trial_reaches(trial, finding->evidence.waited_ns, OF_NOTE));
}

/* Finds out which of the causes that gain nothing alone the whole gain depends on. */
static void unmask(const struct trial *trial, struct finding *candidates, cause_set all,
                   const struct outcome *together, const struct gain *gain)
{
    for (enum cause cause = 0; cause < CAUSE_COUNT; cause++) {
        struct finding *finding = &candidates[cause];
        if (!(all & CAUSE_BIT(cause)) || finding->is_of_note)
            continue;
        int64_t joint_ns =
            gain->ns - max64(0, trial_remove(trial, all & ~CAUSE_BIT(cause)).gain_ns);
        if (!trial_reaches(trial, joint_ns - finding->gain.ns, LONG_WAITS))
            continue;
        finding->joint_gain = gain_part(gain, joint_ns);
        if (finding_is_ceiling(finding))
            finding->joint_gain =
                (struct gain){.ns = joint_ns, .low_ns = 0, .high_ns = joint_ns, .is_ceiling = true};
        finding->rank_class = CLASS_MASKED;
        finding->keeps_streams_apart =
            trial_adds_overlap(trial, together) && !cause_has(cause, CAUSE_NEVER_SERIALIZES);
    }
}

/* Where the waits that surely can go gain something of note, a cause's finding is about those
 * alone. */
static void set_uncertain_waits_aside(struct trial *trial, struct evidence *evidence)
{
    cause_set orderings = causes_with(CAUSE_ORDERS);
    struct evidence sure[CAUSE_COUNT];
    evidence_gather(trial->forecast.model, trial->scenario.scope, orderings, sure);
    for (enum cause cause = 0; cause < CAUSE_COUNT; cause++) {
        if (!evidence_count(&sure[cause]))
            continue;
        trial->scenario.keep_uncertain_waits |= CAUSE_BIT(cause) & orderings;
        if (!data_is_doubtful(evidence[cause].data))
            continue;
        if (trial_reaches(trial, trial_remove(trial, CAUSE_BIT(cause)).gain_ns, OF_NOTE))
            evidence[cause] = sure[cause];
        else
            trial->scenario.keep_uncertain_waits &= ~CAUSE_BIT(cause);
    }
}

/* Fills in those that have evidence, by cause, and returns the ones that mend a mistake. */
static cause_set weigh_all(struct trial *trial, uint32_t device, struct finding *candidates)
{
    const struct model *model = trial->forecast.model;
    struct evidence evidence[CAUSE_COUNT];
    evidence_gather(model, trial->scenario.scope, 0, evidence);
    set_uncertain_waits_aside(trial, evidence);
    cause_set weighed = 0;
    for (enum cause cause = CAUSE_NONE + 1; cause < CAUSE_COUNT; cause++) {
        /* Without a device's limits, there is no telling whether a redesign would find room. */
        if (!evidence_count(&evidence[cause]) ||
            (cause_has(cause, CAUSE_FILLS_SMS) &&
             !model->trace->devices.items[device].arch.max_threads) ||
            is_negligible(trial, &evidence[cause]))
            continue;
        weighed |= CAUSE_BIT(cause);
    }
    weigh_each(trial, device, evidence, weighed, candidates);
    cause_set mending = weighed & ~causes_with(CAUSE_REDESIGNS) & ~causes_with(CAUSE_NO_FIX);
    for (enum cause cause = CAUSE_NONE + 1; mending && cause < CAUSE_COUNT; cause++) {
        if (!cause_has(cause, CAUSE_MAY_BE_HIDDEN) || candidates[cause].cause)
            continue;
        struct evidence masked = evidence_of_masked(model, trial->scenario.scope, cause);
        if (evidence_count(&masked)) {
            candidates[cause] = (struct finding){.cause = cause,
                                                 .device = device,
                                                 .rank_class = CLASS_MINOR,
                                                 .evidence = masked,
                                                 .span_ns = trial->span_ns};
            mending |= CAUSE_BIT(cause);
        }
    }
    return mending;
}

/* Several fixes together are a ceiling if one that matters is. */
static bool has_ceiling(const struct finding *candidates, cause_set causes)
{
    for (enum cause cause = 0; cause < CAUSE_COUNT; cause++)
        if (causes & CAUSE_BIT(cause) && finding_is_ceiling(&candidates[cause]) &&
            candidates[cause].rank_class != CLASS_MINOR)
            return true;
    return false;
}

/* A user can always leave a fix out, so several gain at least as much as the best of them. */
static struct gain at_least_each(struct gain gain, const struct finding *candidates,
                                 cause_set causes)
{
    int64_t sure_ns = 0;
    for (enum cause cause = 0; cause < CAUSE_COUNT; cause++) {
        const struct finding *finding = &candidates[cause];
        if (!finding->cause || !(causes & CAUSE_BIT(cause)))
            continue;
        gain.ns = max64(gain.ns, finding->gain.ns);
        gain.high_ns = max64(gain.high_ns, finding->gain.high_ns);
        sure_ns = max64(sure_ns, finding->gain.low_ns);
    }
    gain.is_ceiling = has_ceiling(candidates, causes);
    gain.low_ns = gain.is_ceiling ? sure_ns : max64(gain.low_ns, sure_ns);
    return gain;
}

static struct gain mend_all(struct trial *trial, struct finding *candidates, cause_set mending)
{
    struct gain gain = {0};
    if (mending & (mending - 1)) {
        struct outcome together = trial_remove(trial, mending);
        gain = trial_gain(trial, mending, &together, has_ceiling(candidates, mending));
        int64_t unexplained_ns = gain.ns;
        for (enum cause cause = 0; cause < CAUSE_COUNT; cause++)
            unexplained_ns -= mending & CAUSE_BIT(cause) ? candidates[cause].gain.ns : 0;
        if (trial_reaches(trial, unexplained_ns, LONG_WAITS))
            unmask(trial, candidates, mending, &together, &gain);
    }
    return at_least_each(gain, candidates, mending);
}

/* Whether it could have ten times as many SMs. */
static bool is_far_too_small(const struct model *model, uint32_t op)
{
    return 10 * model_footprint(model, op)->blocks < model_footprint(model, op)->sms;
}

/* Empty SMs are no fault of a kernel's where a fix would put other work on them. A rewrite is of
 * note only as the one thing to do, for kernels that take most of the time. */
static void weigh_rewrites(const struct trial *trial, struct finding *candidates)
{
    bool has_fix = false;
    bool fills_sms = false;
    for (const struct finding *other = candidates; other < candidates + CAUSE_COUNT; other++) {
        bool counts = other->is_of_note || other->rank_class == CLASS_MASKED;
        has_fix |= counts;
        fills_sms |= counts && (other->keeps_streams_apart || other->cause == CAUSE_STREAM_ORDER);
    }
    for (struct finding *own = candidates; own < candidates + CAUSE_COUNT; own++) {
        if (!cause_has(own->cause, CAUSE_REWRITES))
            continue;
        if (own->evidence.example.flaw == FLAW_STALLED) {
            own->is_of_note = own->dominates = trial_reaches(trial, own->gain.ns, LARGE_GAIN);
            continue;
        }
        bool is_tiny = own->cause == CAUSE_SMALL_GRID &&
                       is_far_too_small(trial->forecast.model, own->evidence.example.op);
        bool has_last_wave = own->evidence.example.flaw == FLAW_LAST_WAVE;
        own->is_of_note =
            !has_fix && (has_last_wave ? trial_reaches(trial, own->gain.ns, DOMINATING)
                                       : 2 * own->gain.ns > trial->span_ns && is_tiny);
        own->dominates = is_tiny && trial_reaches(trial, own->evidence.waited_ns, DOMINATING);
        if (fills_sms && own->cause == CAUSE_SMALL_GRID)
            *own = (struct finding){0};
    }
}

/* Copies that another fix would overlap need no pipeline. Streams that are in doubt are no
 * advice for a full GPU, nor where a finding about transfers says it better. */
static void weigh_transfers(struct finding *candidates, bool is_full)
{
    struct finding *pipeline = &candidates[CAUSE_UNPIPELINED];
    struct finding *streams = &candidates[CAUSE_STREAM_ORDER];
    for (const struct finding *other = candidates; other < candidates + CAUSE_COUNT; other++) {
        bool overlaps = other->keeps_streams_apart ||
                        (other == streams && !data_is_doubtful(other->evidence.data));
        if (overlaps && 2 * max64(other->gain.ns, other->joint_gain.ns) >= pipeline->gain.ns)
            *pipeline = (struct finding){0};
    }
    if (data_is_doubtful(streams->evidence.data) &&
        (is_full || pipeline->is_of_note || candidates[CAUSE_EXPOSED_COMMUNICATION].is_of_note))
        *streams = (struct finding){0};
}

/* Advice can take away more than the fixes of all the causes do. */
static void allow_for_advice(struct gain *together, const struct finding *finding)
{
    const struct gain *gain = &finding->fix.gain;
    if (!advice_takes_away(finding->fix.advice) || gain->high_ns <= together->high_ns)
        return;
    together->ns = max64(together->ns, gain->ns);
    together->high_ns = gain->high_ns;
    together->is_ceiling = true;
}

/* The upload before a loop and the download after it do not repeat, so they count for less. */
static void weigh_against_steps(struct finding *finding, const struct steps *steps)
{
    finding->is_lone_copy = finding_is_of_copy(finding) && steps->all.count >= MANY_STEPS &&
                            evidence_count(&finding->evidence) < FEWEST_STEPS;
    if (finding->is_lone_copy &&
        (double)finding->fix.gain.ns < LARGE_GAIN * (double)finding->span_ns) {
        finding->rank_class = CLASS_MINOR;
        finding->is_of_note = false;
    }
}

struct together findings_of_steady_state(finding_list *findings, const struct totals *totals,
                                         const struct usage *baseline,
                                         const struct device_totals *known, const bool *steady,
                                         bool is_full, kept_list *kept)
{
    uint32_t device = known->device;
    const struct model *model = totals->model;
    struct trial trial = trial_start(model, baseline, steady, steady);
    struct finding candidates[CAUSE_COUNT] = {0};
    cause_set mending = weigh_all(&trial, device, candidates);
    struct together together = {.mending = mend_all(&trial, candidates, mending)};

    weigh_transfers(candidates, is_full);
    weigh_rewrites(&trial, candidates);
    cause_set all = mending;
    const cause_set fixes =
        ~(finding_lacks_fix(&candidates[CAUSE_SLOW_KERNEL]) ? CAUSE_BIT(CAUSE_SLOW_KERNEL) : 0);
    size_t first = findings->count;
    for (enum cause cause = 0; cause < CAUSE_COUNT; cause++) {
        if (!candidates[cause].cause || !is_worth_listing(&trial, &candidates[cause]))
            continue;
        array_push(findings, candidates[cause]);
        if (cause_has(cause, CAUSE_REDESIGNS) && candidates[cause].rank_class != CLASS_MINOR)
            all |= CAUSE_BIT(cause) & fixes;
    }
    together.all = together.mending;
    if (all != mending && all & (all - 1)) {
        struct outcome outcome = trial_remove(&trial, all);
        if (outcome.gain_ns > together.mending.ns)
            together.all = trial_gain(&trial, all, &outcome, has_ceiling(candidates, all));
    }
    together.all = at_least_each(together.all, candidates, fixes);
    together.all.high_ns = max64(together.all.high_ns, together.mending.high_ns);
    site_gains_add(&trial, findings, first, REPLAYED_SITES);
    *kept = kept_find(totals, steady, trial.forecast.recorded.span_ns, findings, first);
    fix_gains_add(&trial, findings, first, known->steps.micro_steps);
    for (size_t i = first; i < findings->count; i++) {
        weigh_against_steps(&findings->items[i], &known->steps);
        allow_for_advice(&together.mending, &findings->items[i]);
        allow_for_advice(&together.all, &findings->items[i]);
    }
    forecast_free(&trial.forecast);
    return together;
}

void findings_of_one_off_phases(finding_list *findings, const struct totals *totals,
                                const struct usage *baseline, uint32_t device, const bool *whole,
                                const bool *steady)
{
    const struct model *model = totals->model;
    /* The wait of the steady state's first operation is the end of the start-up. */
    bool *one_off = memory_zeroed(model->trace->ops.count, sizeof *one_off);
    for (uint32_t op = 0; op < model->trace->ops.count; op++)
        one_off[op] = whole[op] && !steady[op];
    one_off[selection_first(model, steady)] = true;

    struct trial trial = trial_start(model, baseline, one_off, whole);
    struct evidence evidence[CAUSE_COUNT];
    evidence_gather(model, one_off, 0, evidence);
    set_uncertain_waits_aside(&trial, evidence);
    size_t first = findings->count;
    cause_set weighed = 0;
    for (enum cause cause = CAUSE_NONE + 1; cause < CAUSE_COUNT; cause++)
        if (!cause_has(cause, CAUSE_REDESIGNS | CAUSE_IN_KERNEL) &&
            trial_reaches(&trial, evidence[cause].waited_ns, OF_NOTE))
            weighed |= CAUSE_BIT(cause);
    struct finding candidates[CAUSE_COUNT] = {0};
    weigh_each(&trial, device, evidence, weighed, candidates);
    for (struct finding *finding = candidates; finding < candidates + CAUSE_COUNT; finding++) {
        if (!finding->cause || finding->rank_class != CLASS_OF_NOTE)
            continue;
        finding->rank_class = CLASS_ONE_OFF;
        array_push(findings, *finding);
    }
    site_gains_add(&trial, findings, first, 0);
    free(kept_find(totals, whole, trial.span_ns, findings, first).items);
    fix_gains_add(&trial, findings, first, false);
    forecast_free(&trial.forecast);
    free(one_off);
}

void findings_free(finding_list *findings)
{
    array_each (finding, findings) {
        array_free(&finding->sites);
        parts_free(&finding->parts);
    }
    array_free(findings);
}
