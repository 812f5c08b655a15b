#include "viewer-cli/analysis/findings/whatif.h"

#include "viewer-cli/analysis/measure/selection.h"
#include "viewer-cli/analysis/waits/fix.h"
#include "viewer-cli/model/explain/slowdowns.h"
#include "viewer-cli/model/order/assignment.h"
#include "viewer-cli/model/order/stream_chains.h"

#include <math.h>
#include <string.h>

/* A choice: more streams are not worth it once they come this close to the best. */
#define LEVEL 1.03

enum {
    STRIP_ROWS = 8,
    STRIP_OPS = 1000,
    MOST_CHARTED_STREAMS = 32,
};

static int64_t predict(const struct forecast *forecast, const struct scenario *scenario)
{
    return forecast->recorded.span_ns - forecast_try(forecast, scenario).gain_ns;
}

/* Of a fix whose gain is only an upper bound, nothing may come at all. */
static void find_range(struct whatif *whatif, struct forecast *forecast, struct scenario scenario,
                       const struct outcome *outcome, cause_set present)
{
    struct span_range range = forecast_span_range(forecast, scenario, outcome);
    whatif->low_ns = range.low_ns;
    whatif->high_ns = range.high_ns;
    cause_set ceilings = fix_ceilings(forecast->model) & present;
    cause_set removed = scenario.removed | scenario.removed_at_targets;
    scenario.keep_uncertain_waits = removed & causes_with(CAUSE_ORDERS);
    whatif->sure_ns =
        scenario.keep_uncertain_waits ? predict(forecast, &scenario) : whatif->predicted_ns;
    whatif->rests_on_doubt =
        (double)(whatif->sure_ns - whatif->predicted_ns) > OF_NOTE * (double)whatif->sure_ns;
    whatif->is_ceiling = removed & ceilings || whatif->rests_on_doubt;
    if (!whatif->is_ceiling)
        return;
    scenario.removed &= ~ceilings;
    scenario.removed_at_targets &= ~ceilings;
    whatif->high_ns = max64(whatif->high_ns, predict(forecast, &scenario));
}

/* `overlap` gives its gains for each device's steady state, so these can be held against them. */
static void find_steady_gains(struct whatif *whatif, const struct totals *totals,
                              struct scenario scenario)
{
    const struct model *model = totals->model;
    const bool *selected = scenario.scope;
    array_each (device, &totals->devices) {
        bool *whole;
        bool *steady;
        totals_scopes(totals, device, &whole, &steady);
        if (memcmp(steady, selected, model->trace->ops.count) != 0) {
            scenario.scope = steady;
            scenario.first_op = selection_first(model, steady);
            struct forecast forecast = forecast_start(model, steady, NULL);
            struct outcome outcome = forecast_try(&forecast, &scenario);
            struct gain gain = forecast_gain(&forecast, &scenario, &outcome, whatif->is_ceiling);
            array_push(&whatif->steady,
                       (struct steady_gain){.device = device->device,
                                            .start_ns = device->steady.usage.first_ns,
                                            .span_ns = usage_recorded_span(&device->steady.usage),
                                            .gain = gain});
            forecast_free(&forecast);
        }
        free(steady);
        free(whole);
    }
}

static void count_op_config(struct crowd *crowd, const struct model *model, bool *is_counted,
                            uint32_t op)
{
    uint32_t op_config = model->trace->ops.items[op].op_config;
    double factor = model->slowdowns[op_config].factor;
    crowd->with_evidence += !is_counted[op_config] && factor > 0;
    bool has_stalls = model->footprints[op_config].sampled_load > 0;
    crowd->with_stalls += !is_counted[op_config] && factor <= 0 && has_stalls;
    crowd->without_evidence += !is_counted[op_config] && factor <= 0 && !has_stalls;
    crowd->largest_slowdown = fmax(crowd->largest_slowdown, factor);
    is_counted[op_config] = true;
}

static struct crowd crowd_in(const struct model *model, const struct schedule *schedule,
                             const bool *scope)
{
    const struct trace *trace = model->trace;
    struct crowd crowd = {0};
    bool *is_counted = memory_zeroed(trace->op_configs.count, sizeof *is_counted);
    uint32_t *last_to_end = indices_of_none(trace->devices.count);
    for (uint32_t position = 0; position < trace->ops.count; position++) {
        uint32_t op = schedule->order[position];
        uint32_t *last = &last_to_end[model_device_of(model, op)];
        if (!scope[op] || trace_op_config_of(trace, op)->kind != OP_KERNEL)
            continue;
        if (*last != NONE && schedule->end_ns[*last] > schedule->start_ns[op]) {
            count_op_config(&crowd, model, is_counted, op);
            count_op_config(&crowd, model, is_counted, *last);
        }
        if (*last == NONE || schedule->end_ns[op] > schedule->end_ns[*last])
            *last = op;
    }
    free(last_to_end);
    free(is_counted);
    return crowd;
}

static void find_longest_work(struct next_limit *next, const struct model *model,
                              const struct schedule *schedule, const bool *scope)
{
    const struct trace *trace = model->trace;
    struct work {
        int64_t until_ns, running_ns;
    };
    ARRAY(struct work) works = {0};
    struct map numbers = {0};
    next->longest_ns = -1;
    for (uint32_t position = 0; position < trace->ops.count; position++) {
        uint32_t op = schedule->order[position];
        const struct trace_op_config *op_config = trace_op_config_of(trace, op);
        if (!scope[op])
            continue;
        uint32_t number =
            map_number(&numbers, pair_key(op_config->kind, op_config->kind == OP_KERNEL
                                                               ? op_config->name
                                                               : op_config->direction));
        if (number == works.count || !works.items)
            array_push(&works, (struct work){NEVER_NS, 0});
        struct work *work = &works.items[number];
        work->running_ns += trace_weigh(
            trace, op,
            max64(0, schedule->end_ns[op] - max64(schedule->start_ns[op], work->until_ns)));
        work->until_ns = max64(work->until_ns, schedule->end_ns[op]);
        if (work->running_ns > next->longest_ns) {
            next->longest_ns = work->running_ns;
            next->longest_op = op;
        }
    }
    next->fills_gpu = footprint_fills_gpu(model_footprint(model, next->longest_op));
    map_free(&numbers);
    array_free(&works);
}

/* A cause can limit the changed program that the recorded one never waited for. */
static void find_next_cause(struct whatif *whatif, const struct forecast *forecast,
                            const struct scenario *scenario, cause_set present)
{
    cause_set candidates = present | causes_with(CAUSE_MAY_APPEAR);
    for (enum cause cause = CAUSE_NONE + 1; cause < CAUSE_COUNT; cause++) {
        if (!(candidates & ~scenario->removed & CAUSE_BIT(cause)) ||
            cause_has(cause, CAUSE_NO_FIX | CAUSE_REDESIGNS))
            continue;
        struct scenario further = *scenario;
        further.removed |= CAUSE_BIT(cause);
        int64_t gain_ns = whatif->predicted_ns - predict(forecast, &further);
        if (gain_ns > whatif->next.gain_ns &&
            (double)gain_ns >= OF_NOTE * (double)whatif->predicted_ns) {
            whatif->next.cause = cause;
            whatif->next.gain_ns = gain_ns;
        }
    }
}

static void add_cause(const struct model *model, void *causes, struct wait wait)
{
    (void)model;
    *(cause_set *)causes |= CAUSE_BIT(wait.cause);
}

static cause_set causes_present(const struct model *model, const bool *scope)
{
    cause_set present = 0;
    evidence_visit(model, scope, add_cause, &present);
    for (uint32_t call = 0; call < model->trace->calls.count; call++) {
        const struct call_facts *facts = &model->calls[call];
        if (facts->next_op != NONE && scope[facts->next_op])
            present |= CAUSE_BIT(facts->cause) | CAUSE_BIT(facts->outside_cause) |
                       (facts->has_sleep ? CAUSE_BIT(model_sleep_before(model, call)->cause) : 0);
    }
    return present;
}

static void survey_copies(struct whatif *whatif, const struct forecast *forecast,
                          struct scenario scenario)
{
    const struct model *model = forecast->model;
    for (uint32_t op = 0; op < model->trace->ops.count; op++) {
        const struct trace_op_config *op_config = trace_op_config_of(model->trace, op);
        uint32_t call = model->trace->ops.items[op].call;
        const struct device_facts *device = &model->devices[model_device_of(model, op)];
        if (scenario_frees_flag(&scenario, model, op))
            whatif->flags += trace_weigh(model->trace, op, 1);
        else if (op_config_is_pageable(op_config) &&
                 model->trace->ops.items[op].bytes > FLAG_BYTES &&
                 device->pinned_speed_is_assumed[op_config->direction] && call != NONE &&
                 scenario_unblocks(&scenario, model, call))
            whatif->assumed_bytes_per_ns = device->pinned_bytes_per_ns[op_config->direction];
    }
    scenario.drops_flags = true;
    scenario.removed |= CAUSE_BIT(CAUSE_LAUNCH_BOUND) | CAUSE_BIT(CAUSE_DISPATCH);
    if (whatif->flags)
        whatif->floor_ns = predict(forecast, &scenario);
}

static void survey_streams(struct whatif *whatif, const struct model *model,
                           const struct scenario *scenario)
{
    for (uint32_t stream = 0; stream < model->trace->streams.count; stream++) {
        struct stream_loop loop = stream_loop_to_deal(model, scenario->scope, stream, NULL);
        if (assignment_deals_chains(model, scenario, stream))
            whatif->chains =
                (uint32_t)max64(whatif->chains, stream_chain_count(model, scenario->scope, stream));
        whatif->looping_streams += loop.iterations > 0;
        if ((int64_t)loop.iterations * loop.length >
            (int64_t)whatif->loop.iterations * whatif->loop.length)
            whatif->loop = loop;
    }
}

static void chart_streams(struct whatif *whatif, const struct forecast *forecast,
                          struct scenario scenario)
{
    uint32_t asked = scenario.streams;
    uint32_t most = (uint32_t)min64(whatif->chains ? whatif->chains : whatif->loop.iterations,
                                    max64(MOST_CHARTED_STREAMS, asked));
    int64_t best_ns = INT64_MAX;
    for (uint32_t streams = 1, power = 1; streams <= most;) {
        scenario.streams = streams;
        array_push(&whatif->steps, (struct stream_step){streams, predict(forecast, &scenario)});
        best_ns = min64(best_ns, array_last(&whatif->steps)->predicted_ns);
        power *= streams == power ? 2 : 1;
        streams = asked > streams && asked < power ? asked : power;
    }
    array_each (step, &whatif->steps)
        if (!whatif->levels_off_at && (double)step->predicted_ns <= LEVEL * (double)best_ns)
            whatif->levels_off_at = step->streams;
}

/* An excerpt or a run in bursts has holes, so a short stretch from its heaviest part is shown. */
static void draw_stretch(struct whatif *whatif, const struct model *model,
                         const struct schedule *schedule, const bool *scope)
{
    const struct trace *trace = model->trace;
    const struct trace_op *ops = trace->ops.items;
    size_t bursts = model->burst_starts_ns.count;
    int64_t from_ns = trace->weights ? INT64_MIN : model->burst_starts_ns.items[(bursts - 1) / 2];
    uint32_t first = selection_first(model, scope);
    for (uint32_t op = first; op < trace->ops.count; op++)
        if (scope[op] && (trace_weight_of(trace, op) > trace_weight_of(trace, first) ||
                          ops[first].start_ns < from_ns))
            first = op;
    uint32_t last = first;
    while (last + 1 < trace->ops.count && last - first < STRIP_OPS &&
           trace_weight_of(trace, last + 1) > 0 &&
           !model_rests_between(model, ops[last].start_ns, ops[last + 1].start_ns))
        last++;
    int64_t span_ns = ops[last].end_ns - ops[first].start_ns;
    strip_build(&whatif->before, model, NULL, scope,
                (struct interval){ops[first].start_ns, ops[last].end_ns}, STRIP_COLUMNS,
                STRIP_ROWS);
    strip_build(&whatif->after, model, schedule, scope,
                (struct interval){schedule->start_ns[first], schedule->start_ns[first] + span_ns},
                STRIP_COLUMNS, STRIP_ROWS);
}

/* Both at one scale, so that the gain shows. */
static void draw(struct whatif *whatif, const struct model *model, const struct schedule *schedule,
                 const bool *scope, const struct usage *after)
{
    struct usage before = usage_measure(model, NULL, scope);
    int64_t span_ns = max64(before.span_ns, after->span_ns);
    strip_build(&whatif->before, model, NULL, scope,
                (struct interval){before.first_ns, before.first_ns + span_ns}, STRIP_COLUMNS,
                STRIP_ROWS);
    strip_build(&whatif->after, model, schedule, scope,
                (struct interval){after->first_ns, after->first_ns + span_ns}, STRIP_COLUMNS,
                STRIP_ROWS);
}

void whatif_analyse(struct whatif *whatif, const struct totals *totals,
                    const struct scenario *scenario)
{
    const struct model *model = totals->model;
    const bool *scope = scenario->scope;
    struct forecast forecast = forecast_start(model, scope, NULL);
    forecast.recorded = totals->usage;
    struct schedule schedule;
    replay_run(&schedule, model, scenario);
    struct outcome outcome = forecast_outcome_of(&forecast, &schedule);
    *whatif = (struct whatif){.recorded_ns = forecast.recorded.span_ns,
                              .replayed_ns = forecast.replayed.span_ns,
                              .predicted_ns = forecast.recorded.span_ns - outcome.gain_ns,
                              .paused_ns = forecast.recorded.paused_ns,
                              .crowd = crowd_in(model, &schedule, scope)};
    find_longest_work(&whatif->next, model, &schedule, scope);
    if (model->trace->weights || model->burst_starts_ns.count)
        draw_stretch(whatif, model, &schedule, scope);
    else
        draw(whatif, model, &schedule, scope, &outcome.after);
    schedule_free(&schedule);

    cause_set present = causes_present(model, scope);
    whatif->absent = (scenario->removed | scenario->removed_at_targets) & ~present;
    find_range(whatif, &forecast, *scenario, &outcome, present);
    find_steady_gains(whatif, totals, *scenario);
    find_next_cause(whatif, &forecast, scenario, present);
    survey_copies(whatif, &forecast, *scenario);
    if (scenario_removes(scenario, CAUSE_STREAM_ORDER)) {
        survey_streams(whatif, model, scenario);
        chart_streams(whatif, &forecast, *scenario);
    }
    forecast_free(&forecast);
}

void whatif_free(struct whatif *whatif)
{
    array_free(&whatif->steps);
    array_free(&whatif->steady);
    strip_free(&whatif->before);
    strip_free(&whatif->after);
}
