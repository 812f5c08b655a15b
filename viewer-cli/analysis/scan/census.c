#include "viewer-cli/analysis/scan/census.h"

#include <inttypes.h>

/* Choices. A stint is long beside its leads, and an excerpt takes no more memory than a trace that
 * is read whole. */
enum {
    STINT_OPS = 8192,
    LONGEST_STINT_OPS = 4 * STINT_OPS, /* where no step ends sooner */
    MOST_PIECES = 16,
    LEARNT_SEGMENTS = 4, /* for steps that are too long for one */
};

/* A choice: an excerpt that is further off than this share of the span makes gains rough. */
#define ROUGH 0.01

struct counter {
    struct census *census;
    uint32_t leader; /* the device at whose steps the stints end, or NONE */
    int64_t stint_ops, last_start_ns;
    double totals[TRAIT_WAITED]; /* when the last stint began */

    /* Of the segment at hand. */
    uint32_t *stint_of; /* by operation; NONE where its wait does not count */
};

/* Returns whether a device that has work there has no steps. */
static bool learn_markers(struct step_marker *markers, const struct extract *extract)
{
    bool lacks_one = false;
    for (uint32_t device = 0; device < extract->trace.devices.count; device++) {
        bool *scope = selection_on_device(&extract->model, extract->visible, device);
        if (!markers[device].sign && selection_first(&extract->model, scope) != NONE) {
            step_marker_free(&markers[device]);
            markers[device] = step_marker_learn(&extract->model, scope);
            lacks_one |= !markers[device].sign;
        }
        free(scope);
    }
    return lacks_one;
}

/* The middle of a run is the likeliest to hold nothing but steps. */
static bool create_devices(struct census *census, struct segments *segments)
{
    const struct trace *trace = &segments->catalog.trace;
    struct step_marker *markers = memory_zeroed(trace->devices.count, sizeof *markers);
    size_t count = segment_plan_count(&segments->plan);
    bool ok = true;
    bool lacks_one = true;
    for (size_t length = 1; ok && lacks_one && length <= LEARNT_SEGMENTS;
         length *= LEARNT_SEGMENTS) {
        size_t first = count > length ? (count - length) / 2 : 0;
        struct piece piece = segment_plan_piece(&segments->plan, first, first + length);
        struct extract extract;
        ok = segments_extract(segments, &extract, (struct extract_order){&piece, 1, DEPTH_GATES});
        lacks_one = ok && learn_markers(markers, &extract);
        extract_free(&extract);
    }
    for (uint32_t device = 0; device < trace->devices.count; device++)
        census->devices[device] =
            device_census_create(trace, markers[device], census->order.longest_gaps);
    free(markers);
    return ok;
}

/* Returns a new array by operation: whether it begins a step. */
static void *mark_steps(const void *context, const struct segment *segment)
{
    const struct census *census = ((const struct counter *)context)->census;
    bool *begins = memory_zeroed(segment->model->trace->ops.count, sizeof *begins);
    for (uint32_t device = 0; device < census->device_count; device++) {
        if (!census->devices[device]->log.marker.sign)
            continue;
        bool *scope = selection_on_device(segment->model, segment->visible, device);
        step_marker_apply(&census->devices[device]->log.marker, segment->model, scope, begins);
        free(scope);
    }
    return begins;
}

static void close_stint(struct counter *counter)
{
    const struct census *census = counter->census;
    double totals[TRAIT_WAITED] = {0};
    for (size_t device = 0; device < census->device_count; device++) {
        const struct usage *usage = &census->devices[device]->meter.usage;
        totals[TRAIT_SPAN] += (double)usage_recorded_span(usage);
        totals[TRAIT_BUSY] += (double)usage->busy_ns;
        totals[TRAIT_OVERLAP] += (double)usage->overlap_ns;
        totals[TRAIT_SUMMED] += (double)usage->summed_ns;
        totals[TRAIT_OPS] += (double)usage_op_count(usage);
        for (enum cause cause = 0; cause < CAUSE_COUNT; cause++)
            totals[TRAIT_IDLE + cause] +=
                (double)census->devices[device]->gaps.parts[cause].idle_ns;
    }
    for (size_t trait = 0; census->stints.count && trait < TRAIT_WAITED; trait++) {
        array_last(&census->stints)->traits[trait] =
            (float)(totals[trait] - counter->totals[trait]);
        counter->totals[trait] = totals[trait];
    }
}

static void pass_op(struct counter *counter, int64_t start_ns, bool may_end_stint)
{
    stint_list *stints = &counter->census->stints;
    if (!stints->count || (start_ns > counter->last_start_ns &&
                           counter->stint_ops >= (may_end_stint ? STINT_OPS : LONGEST_STINT_OPS))) {
        close_stint(counter);
        array_push(stints, (struct stint){start_ns});
        counter->stint_ops = 0;
    }
    counter->stint_ops++;
    counter->last_start_ns = start_ns;
}

static void count_wait(const struct model *model, void *context, struct wait wait)
{
    const struct counter *counter = context;
    struct census *census = counter->census;
    uint32_t stint = counter->stint_of[wait.op];
    if (stint != NONE &&
        wait_tally_add(&census->devices[model_device_of(model, wait.op)]->waits, model, &wait))
        census->stints.items[stint].traits[TRAIT_WAITED + wait.cause] += (float)wait.waited_ns;
}

static void count_segment(void *context, const struct segment *segment)
{
    struct counter *counter = context;
    struct census *census = counter->census;
    const struct model *model = segment->model;
    const bool *begins = segment->prepared;
    struct range_index ranges;
    if (census->order.splits_by_range)
        ranges_index(&ranges, model, NULL);
    counter->stint_of = indices_of_none(model->trace->ops.count);
    for (uint32_t op = segment->first_op; op < segment->end_op; op++) {
        uint32_t device = model_device_of(model, op);
        pass_op(counter, model->trace->ops.items[op].start_ns,
                counter->leader == NONE || (device == counter->leader && begins[op]));
        if (!segment->selected[op])
            continue;
        if (census->devices[device]->meter.usage.streams)
            counter->stint_of[op] = (uint32_t)census->stints.count - 1;
        array_last(&census->stints)->devices |= UINT64_C(1) << device % 64;
        device_census_add(census->devices[device], model, op, begins[op],
                          census->order.splits_by_range ? &ranges : NULL);
    }
    for (size_t device = 0; device < census->device_count; device++)
        gap_tally_settle(&census->devices[device]->gaps, model);
    if (census->order.has_replays)
        evidence_visit(model, segment->visible, count_wait, counter);
    if (census->order.has_blocking_sites)
        blocking_tally_add(&census->blocking, segment, segment->visible);
    shape_times_add(census->times, segment, segment->selected);
    free(counter->stint_of);
    if (census->order.splits_by_range)
        ranges_free(&ranges);
}

static uint32_t leader_of(const struct census *census)
{
    uint32_t leader = NONE;
    int64_t most_ops = 0;
    for (uint32_t device = 0; device < census->device_count; device++) {
        const struct step_marker *marker = &census->devices[device]->log.marker;
        if (marker->sign != SIGN_REQUESTS && marker->step_ops > most_ops) {
            leader = device;
            most_ops = marker->step_ops;
        }
    }
    return leader;
}

static void warn_of_excerpt(const struct census *census, struct segments *segments,
                            const struct strata *strata)
{
    const struct trace *trace = &census->excerpt.trace;
    int64_t replayed = 0;
    int64_t all = 0;
    for (uint32_t op = 0; op < trace->ops.count; op++)
        replayed += census->excerpt.visible[op] && trace->weights[op] > 0;
    for (size_t device = 0; device < census->device_count; device++)
        all += census->devices[device] ? usage_op_count(&census->devices[device]->usage) : 0;
    array_push(
        &segments->health.warnings,
        text_format(
            "totals are exact, but gains come from replaying a sample: %" PRId64 " of %" PRId64
            " operations, in %zu pieces that match the run to %.1f%%%s; --read whole replays all",
            replayed, all, strata->pieces.count, greater(100 * strata->mismatch, 0.1),
            strata->mismatch > ROUGH ? ", so gains are rough" : ""));
}

/* A fix can let one step run into the next, so each piece is led up to by a step. */
static bool load_excerpt(struct census *census, struct segments *segments)
{
    int64_t steady_from_ns = INT64_MIN;
    int64_t steady_to_ns = INT64_MAX;
    int64_t lead_ns = 0;
    int64_t step_ops = 0;
    for (size_t index = 0; index < census->device_count; index++) {
        const struct device_census *device = census->devices[index];
        if (!device)
            continue;
        if (device->phases.steady_from_ns > device->usage.first_ns)
            steady_from_ns = max64(steady_from_ns, device->phases.steady_from_ns);
        if (device->phases.steady_to_ns < device->usage.last_ns)
            steady_to_ns = min64(steady_to_ns, device->phases.steady_to_ns);
        const struct step_marker *marker = &device->log.marker;
        if (marker->step_ops > step_ops && marker->step_ops <= LONGEST_STINT_OPS) {
            step_ops = marker->step_ops;
            lead_ns = marker->step_ns;
        }
    }
    int64_t piece_ops = 2 * max64(step_ops, STINT_OPS) + STINT_OPS / 2;
    int64_t rows_for_op = divide_up(segments->plan.rows, max64(segments->plan.op_rows, 1));
    struct strata strata = strata_choose(
        &census->stints, steady_from_ns, steady_to_ns,
        (size_t)min64(LONG_TRACE_ROWS / (piece_ops * max64(rows_for_op, 1)), MOST_PIECES));
    bool ok = segments_extract(
        segments, &census->excerpt,
        (struct extract_order){strata.pieces.items, strata.pieces.count,
                               census->order.has_replays ? DEPTH_ALL : DEPTH_GATES, lead_ns, true});
    if (ok && census->order.has_replays && strata.pieces.count)
        warn_of_excerpt(census, segments, &strata);
    array_free(&strata.pieces);
    return ok;
}

bool census_take(struct census *census, struct segments *segments, struct census_order order)
{
    const struct trace *trace = &segments->catalog.trace;
    *census = (struct census){order, trace->devices.count,
                              memory_zeroed(trace->devices.count, sizeof(struct device_census *)),
                              shape_times_create(trace)};
    bool ok = create_devices(census, segments);
    struct counter counter = {census, leader_of(census)};
    ok = ok && segments_visit(segments, (struct segment_visitor){DEPTH_GATES, count_segment,
                                                                 &counter, mark_steps});
    for (size_t device = 0; device < census->device_count; device++)
        device_census_finish(census->devices[device]);
    close_stint(&counter);
    for (size_t device = 0; device < census->device_count; device++) {
        if (!census->devices[device]->usage.streams) {
            device_census_free(census->devices[device]);
            census->devices[device] = NULL;
        }
    }
    return ok && load_excerpt(census, segments);
}

void census_free(struct census *census)
{
    for (size_t device = 0; device < census->device_count; device++)
        device_census_free(census->devices[device]);
    free(census->devices);
    free(census->times);
    blocking_tally_free(&census->blocking);
    array_free(&census->stints);
    extract_free(&census->excerpt);
}

int64_t census_span_ns(const struct census *census)
{
    int64_t first_ns = INT64_MAX;
    int64_t last_ns = INT64_MIN;
    int64_t rested_ns = INT64_MAX;
    for (size_t index = 0; index < census->device_count; index++) {
        if (!census->devices[index])
            continue;
        const struct usage *usage = &census->devices[index]->usage;
        first_ns = min64(first_ns, usage->first_ns);
        last_ns = max64(last_ns, usage->last_ns);
        rested_ns = min64(rested_ns, usage->last_ns - usage->first_ns - usage->span_ns);
    }
    return first_ns <= last_ns ? last_ns - first_ns - rested_ns : 0;
}
