#include "viewer-cli/analysis/scan/device_totals.h"

enum {
    KEPT_STRETCHES = 4096
};

void device_totals_free(struct device_totals *totals)
{
    free(totals->kernels);
    steps_free(&totals->steps);
    drift_free(&totals->drift);
    array_free(&totals->ranges);
    array_free(&totals->parts);
    gap_list_free(&totals->longest);
}

void device_tally_start(struct device_tally *tally, const struct trace *trace, uint32_t device,
                        const struct step_marker markers[LOG_COUNT], size_t longest_gaps)
{
    *tally = (struct device_tally){.totals.device = device,
                                   .meter = load_meter_start(trace),
                                   .cursor = IDLE_CURSOR_START,
                                   .gaps.longest_count = longest_gaps};
    tally->totals.kernels = memory_zeroed(trace->op_configs.count, sizeof(struct kernel_load));
    tally->kernels = tally->steady_kernels =
        (struct kernel_meter){.loads = tally->totals.kernels, .until_ns = NEVER_NS, .sign = 1};
    for (int log = 0; log < LOG_COUNT; log++)
        step_log_start(&tally->logs[log], trace, markers[log]);
}

static int compare_lengths(const void *left, const void *right)
{
    const struct idle_stretch *a = left;
    const struct idle_stretch *b = right;
    int order = compare64(b->end_ns - b->start_ns, a->end_ns - a->start_ns);
    return order ? order : compare64(a->start_ns, b->start_ns);
}

static void keep_if_long(struct device_tally *tally, struct idle_stretch stretch)
{
    idle_list *kept = &tally->long_stretches;
    if (stretch.is_pause ||
        stretch.end_ns - stretch.start_ns < max64(SHORTEST_PHASE_GAP_NS, tally->omitted_ns + 1))
        return;
    array_push(kept, stretch);
    if (kept->count / 2 < KEPT_STRETCHES)
        return;
    array_sort(kept, compare_lengths);
    kept->count = KEPT_STRETCHES;
    tally->omitted_ns = kept->items[KEPT_STRETCHES].end_ns - kept->items[KEPT_STRETCHES].start_ns;
}

bool device_tally_add(struct device_tally *tally, const struct segment *segment, uint32_t op,
                      const struct step_mark marks[LOG_COUNT], const struct range_index *ranges)
{
    const struct model *model = segment->model;
    struct step_log *outer = tally->logs[LOG_OUTER].marker.sign ? &tally->logs[LOG_OUTER] : NULL;
    if (!tally->segment_starts_ns.count ||
        *array_last(&tally->segment_starts_ns) < segment->from_ns)
        array_push(&tally->segment_starts_ns, model->trace->ops.items[op].start_ns);
    load_meter_add(&tally->meter, model, op);
    kernel_meter_add(&tally->kernels, model, op);
    struct idle_split *idle = &tally->idle;
    if (idle_advance_and_cut(&tally->cursor, model, op, idle)) {
        gap_tally_add(&tally->gaps, idle);
        step_log_add_idle(&tally->logs[LOG_LEARNT], idle);
        if (outer)
            step_log_add_idle(outer, idle);
        keep_if_long(tally, idle->stretch);
        if (ranges)
            range_tally_add(&tally->ranges, ranges, idle, 1);
    }
    if (outer)
        step_log_add(outer, model, op, marks[LOG_OUTER]);
    return step_log_add(&tally->logs[LOG_LEARNT], model, op, marks[LOG_LEARNT]);
}

static void choose_steps(struct device_tally *tally)
{
    struct device_totals *totals = &tally->totals;
    const struct step_log *learnt = &tally->logs[LOG_LEARNT];
    bool is_outer = tally->logs[LOG_OUTER].steps.all.count >= FEWEST_STEPS;
    tally->has_lost_steps = !is_outer && !learnt->steps.bursts && !learnt->marker.is_list &&
                            learnt->marker.sign && !learnt->steps.are_requests &&
                            2 * learnt->covered < usage_op_count(&totals->whole.usage);
    totals->steps = (struct steps){.range_name = NONE, .loop = NONE};
    for (int index = 0; index < LOG_COUNT; index++) {
        struct step_log *log = &tally->logs[index];
        if (index == (is_outer ? LOG_OUTER : LOG_LEARNT) && !tally->has_lost_steps) {
            totals->steps = log->steps;
            totals->drift = log->drift;
        } else {
            steps_free(&log->steps);
            drift_free(&log->drift);
        }
    }
}

static int compare_starts(const void *left, const void *right)
{
    return compare64(((const struct idle_stretch *)left)->start_ns,
                     ((const struct idle_stretch *)right)->start_ns);
}

void device_tally_find_phases(struct device_tally *tally, const struct trace *trace,
                              struct interval *skipped)
{
    struct device_totals *totals = &tally->totals;
    struct phases *phases = &totals->phases;
    const struct usage *usage = &totals->whole.usage;
    totals->whole = load_meter_finish(&tally->meter);
    array_sort(&tally->long_stretches, compare_starts);
    *phases = phases_find(usage, &tally->long_stretches, tally->omitted_ns);
    for (int log = 0; log < LOG_COUNT; log++)
        step_log_finish(&tally->logs[log], phases->steady_from_ns);
    choose_steps(tally);
    phases_narrow_to_steps(phases, usage, &totals->steps);

    /* The second pass must see a steady operation on each side of what it skips. */
    const int64_t *starts_ns = tally->segment_starts_ns.items;
    size_t count = tally->segment_starts_ns.count;
    size_t first = FIRST_NOT(i, count, starts_ns[i] < phases->steady_from_ns);
    size_t end = FIRST_NOT(i, count, starts_ns[i] <= phases->steady_to_ns);
    if (phases->steady_from_ns > usage->first_ns)
        skipped->start_ns = max64(skipped->start_ns, first < count ? starts_ns[first] : INT64_MAX);
    if (phases->steady_to_ns < usage->last_ns)
        skipped->end_ns = min64(skipped->end_ns, end ? starts_ns[end - 1] : INT64_MIN);
    array_free(&tally->segment_starts_ns);
    array_free(&tally->long_stretches);
    tally->meter = load_meter_start(trace);
    tally->steady_meter = load_meter_start(trace);
    tally->kernels.until_ns = NEVER_NS;
    tally->kernels.sign = -1;
    tally->cursor = IDLE_CURSOR_START;
}

bool device_tally_revisit(struct device_tally *tally, const struct model *model, uint32_t op,
                          const struct range_index *ranges)
{
    const struct phases *phases = &tally->totals.phases;
    bool is_steady = phases_hold(phases, model->trace->ops.items[op].start_ns);
    bool has_one_off_wait =
        tally->meter.usage.usage.streams && !(is_steady && tally->steady_meter.usage.usage.streams);
    load_meter_add(&tally->meter, model, op);
    kernel_meter_add(&tally->kernels, model, op);
    if (is_steady) {
        load_meter_add(&tally->steady_meter, model, op);
        kernel_meter_add(&tally->steady_kernels, model, op);
    }
    struct idle_split *idle = &tally->idle;
    if (idle_advance(&tally->cursor, model, op, &idle->stretch) &&
        phases_set_apart(phases, &idle->stretch)) {
        idle_cut(model, idle);
        array_each (piece, &idle->pieces)
            tally->gaps.parts[piece->cause].one_off_ns += piece->end_ns - piece->start_ns;
        if (ranges)
            range_tally_add(&tally->ranges, ranges, idle, -1);
    }
    return has_one_off_wait;
}

static int compare_parts(const void *left, const void *right)
{
    const struct gap_part *a = left;
    const struct gap_part *b = right;
    return a->idle_ns != b->idle_ns ? compare64(b->idle_ns, a->idle_ns)
                                    : compare64(a->cause, b->cause);
}

/* What the second pass skipped looks idle to both its meters alike, and so cancels out. */
struct device_totals device_tally_finish(struct device_tally *tally)
{
    struct device_totals totals = tally->totals;
    struct load revisited = load_meter_finish(&tally->meter);
    struct load steady = load_meter_finish(&tally->steady_meter);
    totals.steady = totals.whole;
    load_add(&totals.steady, &revisited, -1);
    load_add(&totals.steady, &steady, 1);
    if (totals.phases.steady_from_ns > totals.whole.usage.first_ns)
        totals.steady.usage.first_ns = steady.usage.first_ns;
    if (totals.phases.steady_to_ns < totals.whole.usage.last_ns)
        totals.steady.usage.last_ns = steady.usage.last_ns;

    for (enum cause cause = 0; cause < CAUSE_COUNT; cause++)
        if (tally->gaps.parts[cause].idle_ns)
            array_push(&totals.parts, tally->gaps.parts[cause]);
    array_sort(&totals.parts, compare_parts);
    totals.longest = tally->gaps.longest;
    array_each (gap, &totals.longest)
        gap->is_one_off = phases_set_apart(&totals.phases, &gap->stretch);
    totals.ranges = range_tally_finish(&tally->ranges);
    array_free(&tally->idle.pieces);
    return totals;
}
