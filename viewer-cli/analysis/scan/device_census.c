#include "viewer-cli/analysis/scan/device_census.h"

enum {
    KEPT_STRETCHES = 4096
};

struct device_census *device_census_create(const struct trace *trace, struct step_marker marker,
                                           size_t longest_gaps)
{
    struct device_census *census = memory_zeroed(1, sizeof *census);
    census->meter = usage_meter_start(trace->streams.count);
    census->copies = copy_meter_start();
    census->collectives = communication_meter_start(trace->processes.count);
    census->cursor = IDLE_CURSOR_START;
    census->gaps.longest_count = longest_gaps;
    step_log_start(&census->log, marker);
    return census;
}

static int compare_lengths(const void *left, const void *right)
{
    const struct idle_stretch *a = left;
    const struct idle_stretch *b = right;
    int order = compare64(b->end_ns - b->start_ns, a->end_ns - a->start_ns);
    return order ? order : compare64(a->start_ns, b->start_ns);
}

static int compare_starts(const void *left, const void *right)
{
    return compare64(((const struct idle_stretch *)left)->start_ns,
                     ((const struct idle_stretch *)right)->start_ns);
}

static void keep_if_long(struct device_census *census, struct idle_stretch stretch)
{
    idle_list *kept = &census->long_stretches;
    if (stretch.is_pause ||
        stretch.end_ns - stretch.start_ns < max64(HOST_WORK_NS, census->omitted_ns + 1))
        return;
    array_push(kept, stretch);
    if (kept->count / 2 < KEPT_STRETCHES)
        return;
    array_sort(kept, compare_lengths);
    kept->count = KEPT_STRETCHES;
    census->omitted_ns = kept->items[KEPT_STRETCHES].end_ns - kept->items[KEPT_STRETCHES].start_ns;
}

void device_census_add(struct device_census *census, const struct model *model, uint32_t op,
                       bool begins_step, const struct range_index *ranges)
{
    usage_meter_add(&census->meter, model, NULL, op);
    copy_meter_add(&census->copies, model->trace, op);
    communication_meter_add(&census->collectives, model, op);
    struct idle_stretch stretch;
    if (idle_advance(&census->cursor, model, op, &stretch)) {
        int64_t by_cause[CAUSE_COUNT] = {0};
        idle_attribute(model, &stretch, by_cause);
        gap_tally_add(&census->gaps, &stretch, by_cause);
        step_log_add_idle(&census->log, by_cause);
        keep_if_long(census, stretch);
        if (ranges)
            range_tally_add(&census->ranges, ranges, &stretch, 1);
    }
    step_log_add(&census->log, model, op, begins_step);
}

void device_census_finish(struct device_census *census)
{
    census->usage = usage_meter_finish(&census->meter);
    census->communication = communication_meter_finish(&census->collectives);
    array_sort(&census->long_stretches, compare_starts);
    census->phases = phases_find(&census->usage, &census->long_stretches, census->omitted_ns);
    step_log_finish(&census->log, census->phases.steady_from_ns);
    phases_narrow_to_steps(&census->phases, &census->usage, &census->log.steps,
                           &census->long_stretches);
    array_free(&census->long_stretches);
}

void device_census_free(struct device_census *census)
{
    if (!census)
        return;
    gap_list_free(&census->gaps.longest);
    free(range_tally_finish(&census->ranges).items);
    steps_free(&census->log.steps);
    drift_free(&census->log.drift);
    free(census);
}
