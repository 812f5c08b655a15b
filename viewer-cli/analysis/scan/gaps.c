#include "viewer-cli/analysis/scan/gaps.h"

#include "viewer-cli/analysis/measure/selection.h"

#include <string.h>

static int compare_parts(const void *left, const void *right)
{
    const struct gap_part *a = left;
    const struct gap_part *b = right;
    return a->idle_ns != b->idle_ns ? compare64(b->idle_ns, a->idle_ns)
                                    : compare64(a->cause, b->cause);
}

static void add_one_off(struct gap_part *parts, const struct model *model,
                        const struct idle_stretch *stretch)
{
    int64_t by_cause[CAUSE_COUNT] = {0};
    idle_attribute(model, stretch, by_cause);
    for (enum cause cause = 0; cause < CAUSE_COUNT; cause++)
        parts[cause].one_off_ns =
            min64(parts[cause].idle_ns,
                  parts[cause].one_off_ns +
                      trace_weigh(model->trace, stretch->ended_by, by_cause[cause]));
}

/* Takes the tally's longest gaps. */
static void conclude(struct device_gaps *gaps, struct gap_tally *tally, const struct model *model,
                     const idle_list *stretches)
{
    array_each (stretch, stretches)
        if (phases_set_apart(&gaps->phases, stretch))
            add_one_off(tally->parts, model, stretch);
    for (enum cause cause = 0; cause < CAUSE_COUNT; cause++)
        if (tally->parts[cause].idle_ns)
            array_push(&gaps->parts, tally->parts[cause]);
    array_sort(&gaps->parts, compare_parts);
    gaps->longest = tally->longest;
    array_each (gap, &gaps->longest)
        gap->is_one_off = phases_set_apart(&gaps->phases, &gap->stretch);
}

/* Gives the drift the steps that end by then. The last one has no next to end it, unless a rest
 * cut that. */
static void pass_steps(struct device_gaps *gaps, size_t *next, int64_t by_ns, int64_t *idle_ns)
{
    for (; *next + !gaps->steps.bursts < gaps->steps.all.count &&
           gaps->steps.all.items[*next].end_ns <= by_ns;
         ++*next) {
        drift_add(&gaps->drift, &gaps->steps.all.items[*next], idle_ns);
        memset(idle_ns, 0, CAUSE_COUNT * sizeof *idle_ns);
    }
}

void gaps_analyse(struct device_gaps *gaps, const struct model *model, uint32_t device,
                  const bool *scope, size_t longest_count)
{
    *gaps = (struct device_gaps){device, usage_measure(model, NULL, scope)};
    idle_list stretches = idle_find(model, scope);
    gaps->phases = phases_find(&gaps->usage, &stretches, 0);
    (model->burst_starts_ns.count ? steps_find_in_bursts : steps_find)(&gaps->steps, model, scope,
                                                                       gaps->phases.steady_from_ns);
    phases_narrow_to_steps(&gaps->phases, &gaps->usage, &gaps->steps, &stretches);

    struct gap_tally tally = {longest_count};
    int64_t in_step_ns[CAUSE_COUNT] = {0};
    size_t step = 0;
    array_each (stretch, &stretches) {
        int64_t by_cause[CAUSE_COUNT] = {0};
        idle_attribute(model, stretch, by_cause);
        gap_tally_add(&tally, stretch, by_cause);
        pass_steps(gaps, &step, stretch->start_ns, in_step_ns);
        if (step < gaps->steps.all.count && stretch->end_ns > gaps->steps.all.items[step].start_ns)
            for (enum cause cause = 0; cause < CAUSE_COUNT; cause++)
                in_step_ns[cause] += by_cause[cause];
    }
    pass_steps(gaps, &step, INT64_MAX, in_step_ns);
    gap_tally_settle(&tally, model);
    conclude(gaps, &tally, model, &stretches);
    array_free(&stretches);
}

/* Only how much of the idle time was outside the steady state comes from the excerpt. */
static void copy_from_census(struct device_gaps *gaps, const struct model *model, uint32_t device,
                             const bool *scope, const struct device_census *known)
{
    *gaps = (struct device_gaps){device, known->usage, known->phases, known->log.steps,
                                 known->log.drift};
    array_unshare(&gaps->steps.all);
    array_unshare(&gaps->drift.periods);
    struct gap_tally tally = known->gaps;
    array_unshare(&tally.longest);
    array_each (gap, &tally.longest)
        array_unshare(&gap->parts.all);

    bool *steady = gaps_steady_part(model->trace, gaps, scope);
    if (selection_first(model, steady) == NONE)
        gaps->phases = (struct phases){known->usage.first_ns, known->usage.last_ns};
    free(steady);
    idle_list stretches = idle_find(model, scope);
    conclude(gaps, &tally, model, &stretches);
    array_free(&stretches);
}

static void split_by_range(struct device_gaps *gaps, const struct model *model, const bool *scope,
                           const struct device_census *known)
{
    struct range_tally tally = known ? range_tally_copy(&known->ranges) : (struct range_tally){0};
    struct range_index index;
    ranges_index(&index, model, NULL);
    idle_list stretches = idle_find(model, scope);
    array_each (stretch, &stretches) {
        bool is_one_off = phases_set_apart(&gaps->phases, stretch);
        if (known ? is_one_off : !is_one_off)
            range_tally_add(&tally, &index, stretch,
                            known ? -trace_weight_of(model->trace, stretch->ended_by) : 1);
    }
    gaps->ranges = range_tally_finish(&tally);
    array_free(&stretches);
    ranges_free(&index);
}

bool *gaps_steady_part(const struct trace *trace, const struct device_gaps *gaps, const bool *whole)
{
    bool *steady = memory_zeroed(trace->ops.count, sizeof *steady);
    for (uint32_t op = 0; op < trace->ops.count; op++)
        steady[op] = whole[op] && phases_hold(&gaps->phases, trace->ops.items[op].start_ns);
    return steady;
}

void gaps_free(struct device_gaps *gaps)
{
    steps_free(&gaps->steps);
    drift_free(&gaps->drift);
    array_free(&gaps->ranges);
    array_free(&gaps->parts);
    gap_list_free(&gaps->longest);
}

device_gaps_list gaps_of_devices(const struct model *model, const bool *selected,
                                 const struct census *census, size_t longest_count, bool by_range)
{
    device_gaps_list devices = {0};
    for (uint32_t device = 0; device < model->trace->devices.count; device++) {
        bool *scope = selection_on_device(model, selected, device);
        const struct device_census *known = census ? census->devices[device] : NULL;
        if (selection_first(model, scope) != NONE && (known || !census)) {
            struct device_gaps gaps;
            if (known)
                copy_from_census(&gaps, model, device, scope, known);
            else
                gaps_analyse(&gaps, model, device, scope, longest_count);
            if (by_range)
                split_by_range(&gaps, model, scope, known);
            array_push(&devices, gaps);
        }
        free(scope);
    }
    return devices;
}

void gaps_free_all(device_gaps_list *devices)
{
    array_each (gaps, devices)
        gaps_free(gaps);
    array_free(devices);
}
