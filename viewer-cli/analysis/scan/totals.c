#include "viewer-cli/analysis/scan/totals.h"

#include "viewer-cli/analysis/scan/excerpt.h"
#include "viewer-cli/analysis/scan/markers.h"

#include <string.h>

/* Where in a long run its steps are learnt: the first place whose rule fits the run. */
static const double learning_places[] = {0.5, 0.15, 0.85};

struct counter {
    struct totals *totals;
    struct totals_order order;
    size_t device_count;
    struct device_tally *tallies;
    struct usage_meter meter;
    struct excerpt_windows *windows; /* NULL unless an excerpt is wanted */

    /* Of the segment at hand. */
    bool *counts_wait; /* by operation */
    int sign;
};

/* Returns a new array of marks, by log and then by operation. */
static void *mark_steps(const void *context, const struct segment *segment)
{
    const struct counter *counter = context;
    size_t count = segment->model->trace->ops.count;
    struct step_mark *marks = memory_zeroed(LOG_COUNT * count, sizeof *marks);
    for (uint32_t device = 0; device < counter->device_count; device++) {
        for (size_t log = 0; log < LOG_COUNT; log++) {
            const struct step_marker *marker = &counter->tallies[device].logs[log].marker;
            if (!marker->sign)
                continue;
            bool *scope = selection_on_device(segment->model, segment->visible, device);
            step_marker_apply(marker, segment->model, scope, marks + log * count);
            free(scope);
        }
    }
    return marks;
}

static void count_wait(const struct model *model, void *context, struct wait wait)
{
    const struct counter *counter = context;
    struct device_tally *tally = &counter->tallies[model_device_of(model, wait.op)];
    if (counter->counts_wait[wait.op] &&
        wait_tally_add(&tally->totals.waits, model, &wait, counter->sign) && counter->windows &&
        counter->sign > 0)
        excerpt_windows_add_wait(counter->windows, model, &wait);
}

static const struct range_index *begin_segment(struct counter *counter, const struct model *model,
                                               struct range_index *ranges)
{
    counter->counts_wait = memory_zeroed(model->trace->ops.count, sizeof(bool));
    if (!counter->order.splits_by_range)
        return NULL;
    ranges_index(ranges, model, NULL);
    return ranges;
}

static void end_segment(struct counter *counter, const struct segment *segment,
                        struct range_index *ranges, const bool *one_off)
{
    counter->sign = one_off ? -1 : 1;
    if (counter->order.has_replays)
        evidence_visit(segment->model, segment->visible, count_wait, counter);
    if (counter->order.has_blocking_sites)
        blocking_tally_add(&counter->totals->blocking, segment, one_off);
    if (counter->order.splits_by_range)
        ranges_free(ranges);
    free(counter->counts_wait);
}

static void count_segment(void *context, const struct segment *segment)
{
    struct counter *counter = context;
    const struct model *model = segment->model;
    const struct step_mark *marks = segment->prepared;
    struct range_index index;
    const struct range_index *ranges = begin_segment(counter, model, &index);
    for (uint32_t op = segment->first_op; op < segment->end_op; op++) {
        struct device_tally *tally = &counter->tallies[model_device_of(model, op)];
        bool begins = false;
        if (segment->selected[op]) {
            const struct step_mark own[LOG_COUNT] = {marks[op],
                                                     marks[model->trace->ops.count + op]};
            counter->counts_wait[op] = tally->meter.usage.usage.streams;
            begins = device_tally_add(tally, segment, op, own, ranges);
            usage_meter_add(&counter->meter, model, NULL, op);
        }
        if (counter->windows)
            excerpt_windows_add_op(counter->windows, segment, op, &tally->idle,
                                   begins || !tally->logs[LOG_LEARNT].is_open);
    }
    for (size_t device = 0; device < counter->device_count; device++)
        gap_tally_settle(&counter->tallies[device].gaps, model);
    op_config_times_add(counter->totals->times, segment, segment->selected);
    for (uint32_t call = 0; counter->order.has_replays && call < model->trace->calls.count;
         call++) {
        const struct trace_call *row = &model->trace->calls.items[call];
        counter->totals->calls[row->info][model->calls[call].data] +=
            segment_owns(segment, row->start_ns);
    }
    end_segment(counter, segment, &index, NULL);
    if (counter->windows)
        excerpt_windows_settle(counter->windows);
}

static void revisit_segment(void *context, const struct segment *segment)
{
    struct counter *counter = context;
    const struct model *model = segment->model;
    struct range_index index;
    const struct range_index *ranges = begin_segment(counter, model, &index);
    bool *one_off = memory_zeroed(model->trace->ops.count, sizeof *one_off);
    for (uint32_t op = 0; op < model->trace->ops.count; op++) {
        struct device_tally *tally = &counter->tallies[model_device_of(model, op)];
        one_off[op] = segment->visible[op] &&
                      !phases_hold(&tally->totals.phases, model->trace->ops.items[op].start_ns);
        if (segment->selected[op])
            counter->counts_wait[op] = device_tally_revisit(tally, model, op, ranges);
    }
    end_segment(counter, segment, &index, one_off);
    free(one_off);
}

static bool count_all(struct counter *counter, struct source source, double learning_place)
{
    const struct trace *trace = source.model->trace;
    struct step_marker *markers = memory_zeroed(trace->devices.count * LOG_COUNT, sizeof *markers);
    bool ok = markers_learn(markers, source, learning_place);
    for (uint32_t device = 0; device < trace->devices.count; device++) {
        const struct step_marker *own = &markers[(size_t)device * LOG_COUNT];
        device_tally_start(&counter->tallies[device], trace, device, own,
                           counter->order.longest_gaps);
        if (counter->windows)
            excerpt_windows_expect_steps(counter->windows, own->step_ops, own->step_ns);
    }
    free(markers);
    ok = ok && source_visit(source, (struct segment_visitor){.depth = DEPTH_GATES,
                                                             .fold = count_segment,
                                                             .context = counter,
                                                             .prepare = mark_steps});
    struct interval skipped = {.start_ns = INT64_MIN, .end_ns = INT64_MAX};
    for (size_t device = 0; device < trace->devices.count; device++)
        device_tally_find_phases(&counter->tallies[device], trace, &skipped);
    bool is_all_steady = skipped.start_ns == INT64_MIN && skipped.end_ns == INT64_MAX;
    return ok && (is_all_steady ||
                  source_visit(source, (struct segment_visitor){.depth = DEPTH_GATES,
                                                                .fold = revisit_segment,
                                                                .context = counter,
                                                                .skips_from_ns = skipped.start_ns,
                                                                .skips_to_ns = skipped.end_ns}));
}

/* Returns false on failure, and also if the steps should be learnt elsewhere. */
static bool try_to_take(struct totals *totals, struct source source, struct totals_order order,
                        size_t attempt)
{
    const struct trace *trace = source.model->trace;
    *totals =
        (struct totals){.times = op_config_times_create(trace),
                        .calls = memory_zeroed(trace->call_infos.count, sizeof *totals->calls),
                        .model = source.model,
                        .selected = source.selected};
    struct counter counter = {
        .totals = totals,
        .order = order,
        .device_count = trace->devices.count,
        .tallies = memory_zeroed(trace->devices.count, sizeof *counter.tallies),
        .meter = usage_meter_start(trace->streams.count),
        .windows = source.segments && order.has_replays
                       ? excerpt_windows_create(trace, source.segments->plan.op_rows, order.scales)
                       : NULL};
    bool ok = count_all(&counter, source, learning_places[attempt]);
    totals->usage = usage_meter_finish(&counter.meter);
    for (size_t index = 0; index < counter.device_count; index++) {
        struct device_totals device = device_tally_finish(&counter.tallies[index]);
        ok &= !counter.tallies[index].has_lost_steps || attempt + 1 == COUNT_OF(learning_places);
        if (device.whole.usage.streams)
            array_push(&totals->devices, device);
        else
            device_totals_free(&device);
    }
    if (ok && counter.windows) {
        ok = excerpt_load(&totals->excerpt, source.segments, counter.windows, totals->devices.items,
                          totals->devices.count);
        totals->model = &totals->excerpt.model;
        totals->selected = totals->excerpt.visible;
    }
    excerpt_windows_free(counter.windows);
    free(counter.tallies);
    return ok;
}

bool totals_take(struct totals *totals, struct source source, struct totals_order order)
{
    for (size_t attempt = 0; attempt < COUNT_OF(learning_places); attempt++) {
        if (try_to_take(totals, source, order, attempt))
            return true;
        if (source.segments && source.segments->error.text[0])
            break;
        totals_free(totals);
    }
    return false;
}

void totals_free(struct totals *totals)
{
    array_each (device, &totals->devices)
        device_totals_free(device);
    array_free(&totals->devices);
    free(totals->times);
    free(totals->calls);
    blocking_tally_free(&totals->blocking);
    extract_free(&totals->excerpt);
    *totals = (struct totals){0};
}

void totals_scopes(const struct totals *totals, const struct device_totals *device, bool **whole,
                   bool **steady)
{
    const struct trace *trace = totals->model->trace;
    *whole = selection_on_device(totals->model, totals->selected, device->device);
    *steady = memory_zeroed(trace->ops.count, sizeof **steady);
    for (uint32_t op = 0; op < trace->ops.count; op++)
        (*steady)[op] = (*whole)[op] && phases_hold(&device->phases, trace->ops.items[op].start_ns);
    if (selection_first(totals->model, *steady) == NONE)
        memcpy(*steady, *whole, trace->ops.count);
}
