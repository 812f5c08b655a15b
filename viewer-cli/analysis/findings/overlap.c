#include "viewer-cli/analysis/findings/overlap.h"

#include "base/progress.h"
#include "viewer-cli/analysis/findings/ranking.h"
#include "viewer-cli/analysis/measure/ranges.h"
#include "viewer-cli/analysis/measure/selection.h"

const char *verdict_name(enum verdict verdict)
{
    static const char *const names[] = {"serialized", "starved",    "idle",      "copy-bound",
                                        "full",       "one-stream", "overlapped"};
    return names[verdict];
}

/* In the steady state, less the pauses in recording. */
struct idle_time {
    int64_t host_ns;
    int64_t waiting_ns; /* all but the fixed cost between queued operations */
    enum cause largest;
};

static struct idle_time idle_time_of(const struct device_totals *totals)
{
    const struct usage *steady = &totals->steady.usage;
    struct idle_time idle = {0};
    int64_t largest_ns = 0;
    array_each (part, &totals->parts) {
        int64_t part_ns = part->idle_ns - part->one_off_ns;
        part_ns = max64(
            0,
            part_ns - (part->cause == CAUSE_PROFILER ? steady->paused_ns - steady->no_work_ns : 0));
        if (part->cause == CAUSE_NO_WORK)
            continue;
        idle.host_ns += cause_has(part->cause, CAUSE_ON_HOST) ? part_ns : 0;
        idle.waiting_ns += part->cause == CAUSE_DISPATCH ? 0 : part_ns;
        idle.largest = part_ns > largest_ns ? part->cause : idle.largest;
        largest_ns = max64(largest_ns, part_ns);
    }
    return idle;
}

/* Whether, for most of the busy time, a kernel ran that fills the GPU or that kept another out. */
static bool is_mostly_full(const struct model *model, const bool *steady, int64_t busy_ns)
{
    size_t count = model->trace->ops.count;
    bool *fills = memory_zeroed(count, sizeof *fills);
    for (uint32_t op = 0; op < count; op++) {
        const struct op_facts *facts = &model->ops[op];
        if (!steady[op])
            continue;
        fills[op] |= footprint_fills_gpu(model_footprint(model, op));
        if (facts->cause == CAUSE_GPU_FULL && steady[facts->blocker])
            fills[facts->blocker] = fills[op] = true;
    }
    bool is_full = 2 * usage_measure(model, NULL, fills).busy_ns > busy_ns;
    free(fills);
    return is_full;
}

static bool knows_room(const struct model *model, const bool *steady,
                       const struct device_overlap *device)
{
    int64_t hidden_ns = 0;
    for (uint32_t op = 0; op < model->trace->ops.count; op++)
        if (steady[op] && trace_is_whole_graph(model->trace, op))
            hidden_ns += trace_weigh(model->trace, op, trace_length_of(model->trace, op));
    return model->trace->devices.items[device->device].arch.max_threads &&
           2 * hidden_ns <= device->steady.busy_ns;
}

static bool is_serialized(const finding_list *findings, uint32_t device, bool excuses_slow_host)
{
    bool by_step_ends = false;
    bool has_other_cause = false;
    array_each (finding, findings) {
        if (finding->device != device ||
            (finding->rank_class != CLASS_OF_NOTE && finding->rank_class != CLASS_MASKED))
            continue;

        bool serializes = finding->keeps_streams_apart &&
                          !(excuses_slow_host && cause_has(finding->cause, CAUSE_STARVES));
        if (serializes && !finding->only_closes_steps)
            return true;
        by_step_ends |= serializes;
        has_other_cause |= !finding->only_closes_steps;
    }
    return by_step_ends && !has_other_cause;
}

static enum verdict verdict_of(const finding_list *findings, const struct device_overlap *device,
                               struct idle_time idle)
{
    const struct usage *usage = &device->steady;
    bool is_starved = 2 * idle.host_ns > usage_recorded_span(usage);
    /* A slow host does not keep streams apart if it cannot feed even one, or if they mostly run
     * together. */
    if (is_serialized(findings, device->device,
                      is_starved || 2 * usage->overlap_ns > usage->busy_ns))
        return VERDICT_SERIALIZED;
    if (is_starved)
        return VERDICT_STARVED;
    if (!device->is_sampled && 3 * idle.waiting_ns > usage_recorded_span(usage))
        return VERDICT_IDLE;
    if (copies_take_most_time(device) && device->copies.copying_ns > device->copies.computing_ns)
        return VERDICT_COPY_BOUND;
    if (device->is_full)
        return VERDICT_FULL;
    /* Several streams that never run together, with nothing to gain, are as good as one. */
    return (double)usage->overlap_ns > OF_NOTE * (double)usage->busy_ns ? VERDICT_OVERLAPPED
                                                                        : VERDICT_ONE_STREAM;
}

/* In the replay with nothing changed. */
struct baseline {
    struct usage whole, steady;
};

/* Returns a new array by device with work. Only one replay is then in memory at a time. */
static struct baseline *measure_baselines(const struct totals *totals)
{
    const struct model *model = totals->model;
    struct baseline *baselines = memory_zeroed(totals->devices.count, sizeof *baselines);
    struct schedule schedule;
    replay_run(&schedule, model, &(struct scenario){0});
    array_each (device, &totals->devices) {
        bool *whole;
        bool *steady;
        totals_scopes(totals, device, &whole, &steady);
        baselines[device - totals->devices.items] =
            (struct baseline){.whole = usage_measure(model, &schedule, whole),
                              .steady = usage_measure(model, &schedule, steady)};
        free(whole);
        free(steady);
    }
    schedule_free(&schedule);
    return baselines;
}

static void analyse_device(struct overlap *overlap, const struct totals *totals,
                           const struct device_totals *known, const struct baseline *baseline)
{
    const struct model *model = totals->model;
    uint32_t device = known->device;
    bool *whole;
    bool *steady;
    totals_scopes(totals, known, &whole, &steady);
    struct device_overlap result = {.device = device,
                                    .whole = known->whole.usage,
                                    .steady = known->steady.usage,
                                    .steps = known->steps,
                                    .communication = known->steady.communication,
                                    .replayed_ns = baseline->steady.span_ns,
                                    .copies = known->steady.copies,
                                    .time = time_split_of(model, &known->steady, known->kernels),
                                    .lone_copies = lone_copies_find(model, steady)};
    result.is_full = is_mostly_full(model, steady, result.steady.busy_ns);
    bool has_few_copies = 10 * result.copies.copying_ns < usage_recorded_span(&result.steady);
    size_t first = overlap->findings.count;
    result.together =
        findings_of_steady_state(&overlap->findings, totals, &baseline->steady, known, steady,
                                 result.is_full && has_few_copies, &result.kept);
    for (size_t i = first; i < overlap->findings.count; i++)
        wait_tally_count(&known->waits, &overlap->findings.items[i].evidence);
    if (result.steady.span_ns < result.whole.span_ns)
        findings_of_one_off_phases(&overlap->findings, totals, &baseline->whole, device, whole,
                                   steady);
    struct idle_time idle = idle_time_of(known);
    result.is_sampled = trace_process_of(model->trace, selection_first(model, whole))->is_sampled;
    result.knows_room = knows_room(model, steady, &result);
    result.idle_cause = idle.largest;
    array_each (process, &model->trace->processes)
        result.may_hide_work |= process->dropped_records && idle.largest == CAUSE_UNEXPLAINED;
    result.verdict = verdict_of(&overlap->findings, &result, idle);
    array_each (finding, &overlap->findings)
        result.may_gain_from_streams |=
            finding->device == device && finding->rank_class != CLASS_MINOR &&
            (finding->cause == CAUSE_STREAM_ORDER ||
             (finding->rank_class == CLASS_UNCERTAIN && cause_has(finding->cause, CAUSE_ORDERS)));
    result.is_in_doubt = true;
    array_each (finding, &overlap->findings)
        result.is_in_doubt &= finding->device != device || !finding->keeps_streams_apart ||
                              data_is_doubtful(finding->evidence.data);
    array_push(&overlap->devices, result);
    free(steady);
    free(whole);
}

static void find_ranges(finding_list *findings, const struct model *model)
{
    struct range_index index;
    ranges_index(&index, model, NULL);
    array_each (finding, findings) {
        const struct wait *wait = &finding->evidence.example;
        finding->range = NONE;
        if (wait->held_by == NONE)
            continue;
        int64_t at_ns = model->trace->calls.items[wait->held_by].start_ns;
        at_ns -= wait->held_outside ? model_time_outside(model, wait->held_by) / 2 : 0;
        finding->range = ranges_at(&index, wait->held_by, at_ns, NULL);
    }
    ranges_free(&index);
}

void overlap_analyse(struct overlap *overlap, const struct totals *totals)
{
    *overlap = (struct overlap){0};
    struct baseline *baselines = measure_baselines(totals);
    array_each (device, &totals->devices)
        analyse_device(overlap, totals, device, &baselines[device - totals->devices.items]);
    free(baselines);
    progress_clear();
    findings_rank(&overlap->findings);
    find_ranges(&overlap->findings, totals->model);
}

bool start_up_needs_finding(const struct overlap *overlap, const struct device_overlap *device)
{
    array_each (finding, &overlap->findings)
        if (device->steps.all.count && finding->device == device->device && finding->is_of_note &&
            finding->rank_class != CLASS_ONE_OFF)
            return false;
    return device->whole.span_ns > 2 * device->steady.span_ns;
}

const struct device_overlap *overlap_device_of(const struct overlap *overlap,
                                               const struct finding *finding)
{
    const struct device_overlap *device = overlap->devices.items;
    while (device->device != finding->device)
        device++;
    return device;
}

void overlap_free(struct overlap *overlap)
{
    array_each (device, &overlap->devices) {
        array_free(&device->kept);
        array_free(&device->time.kernels);
    }
    array_free(&overlap->devices);
    findings_free(&overlap->findings);
}
