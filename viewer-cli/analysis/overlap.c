#include "viewer-cli/analysis/overlap.h"

#include "base/progress.h"
#include "viewer-cli/analysis/gaps.h"
#include "viewer-cli/analysis/ranges.h"
#include "viewer-cli/analysis/selection.h"

const char *verdict_name(enum verdict verdict)
{
    static const char *const names[] = {"serialized", "starved", "full", "one-stream",
                                        "overlapped"};
    return names[verdict];
}

static bool waits_for_host(const struct model *model, const struct device_gaps *gaps,
                           const struct usage *steady)
{
    int64_t host_ns = 0;
    array_each (part, &gaps->parts)
        if (cause_has(part->cause, CAUSE_ON_HOST))
            host_ns += part->idle_ns - part->one_off_ns;
    int64_t paused_ns = model_paused_within(model, steady->first_ns, steady->last_ns);
    return 2 * (host_ns - paused_ns) > steady->span_ns - paused_ns;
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

static enum verdict verdict_of(const struct model *model, const struct overlap *overlap,
                               const struct device_gaps *gaps, const struct usage *usage,
                               const bool *steady)
{
    bool is_starved = waits_for_host(model, gaps, usage);
    array_each (finding, &overlap->findings) {
        /* If the host is too slow for even one stream, the verdict is starved rather than
         * serialized. */
        bool starves = is_starved &&
                       (finding->cause == CAUSE_LAUNCH_BOUND || finding->cause == CAUSE_HOST_BUSY);
        if (finding->device == gaps->device && finding->keeps_streams_apart && !starves &&
            (finding->standing == STANDING_OF_NOTE || finding->standing == STANDING_MASKED))
            return VERDICT_SERIALIZED;
    }
    if (is_starved)
        return VERDICT_STARVED;
    if (is_mostly_full(model, steady, usage->busy_ns))
        return VERDICT_FULL;
    /* Several streams that never run together, with nothing to gain, are as good as one. */
    return usage->overlap_ns > usage->busy_ns / 200 ? VERDICT_OVERLAPPED : VERDICT_ONE_STREAM;
}

/* In the replay with nothing changed. */
struct baseline {
    struct usage whole, steady;
};

static bool *steady_part(const struct trace *trace, const struct device_gaps *gaps,
                         const bool *whole)
{
    bool *steady = memory_zeroed(trace->ops.count, sizeof *steady);
    for (uint32_t op = 0; op < trace->ops.count; op++)
        steady[op] = whole[op] && phases_hold(&gaps->phases, trace->ops.items[op].start_ns);
    return steady;
}

/* Returns a new array by device with work. Only one replay is then in memory at a time. */
static struct baseline *measure_baselines(const struct model *model, const bool *selected,
                                          const device_gaps_list *devices)
{
    struct baseline *baselines = memory_zeroed(devices->count, sizeof *baselines);
    struct schedule schedule;
    replay_run(&schedule, model, &(struct scenario){0});
    array_each (gaps, devices) {
        bool *whole = selection_on_device(model, selected, gaps->device);
        bool *steady = steady_part(model->trace, gaps, whole);
        baselines[gaps - devices->items] = (struct baseline){
            usage_measure(model, &schedule, whole), usage_measure(model, &schedule, steady)};
        free(whole);
        free(steady);
    }
    schedule_free(&schedule);
    return baselines;
}

static void analyse_device(struct overlap *overlap, const struct model *model, const bool *selected,
                           struct device_gaps *gaps, const struct baseline *baseline)
{
    uint32_t device = gaps->device;
    bool *whole = selection_on_device(model, selected, device);
    bool *steady = steady_part(model->trace, gaps, whole);
    struct device_overlap result = {device, .whole = gaps->usage,
                                    .steady = usage_measure(model, NULL, steady)};
    result.together_gain_ns =
        findings_of_steady_state(&overlap->findings, model, &baseline->steady, device, steady);
    if (result.steady.span_ns < result.whole.span_ns)
        findings_of_one_off_phases(&overlap->findings, model, &baseline->whole, device, whole,
                                   steady);
    result.verdict = verdict_of(model, overlap, gaps, &result.steady, steady);
    result.replayed_ns = baseline->steady.span_ns;
    result.communication = collectives_measure(model, steady);
    result.steps = gaps->steps;
    gaps->steps = (struct steps){0};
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

void overlap_analyse(struct overlap *overlap, const struct model *model, const bool *selected)
{
    *overlap = (struct overlap){0};
    device_gaps_list devices = gaps_of_devices(model, selected, 0, false);
    struct baseline *baselines = measure_baselines(model, selected, &devices);
    array_each (gaps, &devices)
        analyse_device(overlap, model, selected, gaps, &baselines[gaps - devices.items]);
    free(baselines);
    gaps_free_all(&devices);
    progress_clear();
    findings_rank(&overlap->findings);
    find_ranges(&overlap->findings, model);
}

void overlap_free(struct overlap *overlap)
{
    array_each (device, &overlap->devices)
        steps_free(&device->steps);
    array_free(&overlap->devices);
    findings_free(&overlap->findings);
}
