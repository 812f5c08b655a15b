#include "viewer-cli/analysis/whatif.h"

#include "viewer-cli/analysis/evidence.h"
#include "viewer-cli/analysis/findings.h"
#include "viewer-cli/model/explain/slowdowns.h"

#include <math.h>

/* What the same program varies by from run to run, as shares of its span, of its idle time and of
 * the host's time for launching; and the share of a gain that a real fix may be off by. */
#define SPAN_NOISE 0.015
#define IDLE_NOISE 0.1
#define LAUNCHING_NOISE 0.2
#define GAIN_NOISE 0.03
/* More streams are not worth it once they come this close to the best. */
#define LEVEL 1.03

enum {
    STRIP_ROWS = 8,
    MOST_CHARTED_STREAMS = 32,
};

struct forecast {
    const struct model *model;
    const bool *scope;
    int64_t recorded_ns, replayed_ns;
};

static int64_t replayed_span(const struct model *model, const struct scenario *scenario)
{
    struct schedule schedule;
    replay_run(&schedule, model, scenario);
    int64_t span_ns = usage_measure(model, &schedule, scenario->scope).span_ns;
    schedule_free(&schedule);
    return span_ns;
}

static struct forecast forecast_under(const struct model *model, const bool *scope,
                                      const struct contention *contention)
{
    return (struct forecast){
        model, scope, usage_measure(model, NULL, scope).span_ns,
        replayed_span(model, &(struct scenario){.scope = scope, .contention = contention})};
}

/* A replay with nothing changed is a little off, and a changed one is taken to be off in the same
 * proportion. */
static int64_t corrected(const struct forecast *forecast, int64_t span_ns)
{
    return forecast->replayed_ns ? llround((double)span_ns * (double)forecast->recorded_ns /
                                           (double)forecast->replayed_ns)
                                 : span_ns;
}

static int64_t predict(const struct forecast *forecast, const struct scenario *scenario)
{
    return corrected(forecast, replayed_span(forecast->model, scenario));
}

static void find_range(struct whatif *whatif, const struct model *model, struct scenario scenario,
                       const struct usage *after)
{
    whatif->low_ns = whatif->high_ns = whatif->predicted_ns;
    for (enum outlook outlook = OUTLOOK_BEST; outlook < OUTLOOK_COUNT; outlook++) {
        struct contention contention;
        contention_estimate(&contention, model, outlook);
        scenario.contention = &contention;
        scenario.launching_drift = outlook == OUTLOOK_BEST ? -LAUNCHING_NOISE : LAUNCHING_NOISE;
        struct forecast forecast = forecast_under(model, scenario.scope, &contention);
        int64_t span_ns = predict(&forecast, &scenario);
        whatif->low_ns = min64(whatif->low_ns, span_ns);
        whatif->high_ns = max64(whatif->high_ns, span_ns);
        contention_free(&contention);
    }
    int64_t changed_ns =
        min64(llabs(whatif->recorded_ns - whatif->predicted_ns), whatif->predicted_ns);
    int64_t noise_ns =
        llround(SPAN_NOISE * (double)whatif->predicted_ns + GAIN_NOISE * (double)changed_ns +
                IDLE_NOISE * (double)(after->span_ns - after->busy_ns));
    whatif->low_ns -= noise_ns;
    whatif->high_ns += noise_ns;
    whatif->low_ns = max64(whatif->low_ns, 0);
}

static void count_shape(struct crowd *crowd, const struct model *model, bool *is_counted,
                        uint32_t op)
{
    uint32_t shape = model->trace->ops.items[op].shape;
    double factor = model->slowdowns[shape].factor;
    crowd->with_evidence += !is_counted[shape] && factor > 0;
    crowd->without_evidence += !is_counted[shape] && factor <= 0;
    crowd->largest_slowdown = fmax(crowd->largest_slowdown, factor);
    is_counted[shape] = true;
}

static struct crowd crowd_in(const struct model *model, const struct schedule *schedule,
                             const bool *scope)
{
    const struct trace *trace = model->trace;
    struct crowd crowd = {0};
    bool *is_counted = memory_zeroed(trace->shapes.count, sizeof *is_counted);
    uint32_t *last_to_end = indices_of_none(trace->devices.count);
    for (uint32_t position = 0; position < trace->ops.count; position++) {
        uint32_t op = schedule->order[position];
        uint32_t *last = &last_to_end[model_device_of(model, op)];
        if (!scope[op] || trace_shape_of(trace, op)->kind != OP_KERNEL)
            continue;
        if (*last != NONE && schedule->end_ns[*last] > schedule->start_ns[op]) {
            count_shape(&crowd, model, is_counted, op);
            count_shape(&crowd, model, is_counted, *last);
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
        const struct trace_shape *shape = trace_shape_of(trace, op);
        if (!scope[op])
            continue;
        uint32_t number = map_number(
            &numbers,
            pair_key(shape->kind, shape->kind == OP_KERNEL ? shape->name : shape->direction));
        if (number == works.count || !works.items)
            array_push(&works, (struct work){NEVER_NS, 0});
        struct work *work = &works.items[number];
        work->running_ns +=
            max64(0, schedule->end_ns[op] - max64(schedule->start_ns[op], work->until_ns));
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
                            const struct scenario *scenario, uint32_t present)
{
    uint32_t candidates = present | CAUSE_BIT(CAUSE_LAUNCH_BOUND) | CAUSE_BIT(CAUSE_DISPATCH) |
                          CAUSE_BIT(CAUSE_DEFAULT_STREAM) | CAUSE_BIT(CAUSE_LAZY_LOAD) |
                          CAUSE_BIT(CAUSE_HARDWARE_QUEUE) | CAUSE_BIT(CAUSE_COPY_ENGINE);
    for (enum cause cause = CAUSE_NONE + 1; cause < CAUSE_COUNT; cause++) {
        if (!(candidates & ~scenario->removed & CAUSE_BIT(cause)) ||
            cause_has(cause, CAUSE_NO_FIX) || cause == CAUSE_STREAM_ORDER)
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

static uint32_t causes_present(const struct model *model, const bool *scope)
{
    struct evidence evidence[CAUSE_COUNT];
    evidence_gather(model, scope, evidence);
    uint32_t present = 0;
    for (enum cause cause = 0; cause < CAUSE_COUNT; cause++)
        present |= evidence_count(&evidence[cause]) ? CAUSE_BIT(cause) : 0;
    for (uint32_t call = 0; call < model->trace->calls.count; call++) {
        const struct call_facts *facts = &model->calls[call];
        if (facts->next_op != NONE && scope[facts->next_op])
            present |= CAUSE_BIT(facts->cause) | CAUSE_BIT(facts->outside_cause);
    }
    return present;
}

static void survey_copies(struct whatif *whatif, const struct forecast *forecast,
                          struct scenario scenario)
{
    const struct model *model = forecast->model;
    for (uint32_t op = 0; op < model->trace->ops.count; op++) {
        const struct trace_shape *shape = trace_shape_of(model->trace, op);
        uint32_t call = model->trace->ops.items[op].call;
        const struct device_facts *device = &model->devices[model_device_of(model, op)];
        if (scenario_frees_flag(&scenario, model, op))
            whatif->flags++;
        else if (shape_is_pageable(shape) && model->trace->ops.items[op].bytes > FLAG_BYTES &&
                 device->pinned_speed_is_assumed[shape->direction] && call != NONE &&
                 scenario_unblocks(&scenario, model, call))
            whatif->assumed_bytes_per_ns = device->pinned_bytes_per_ns[shape->direction];
    }
    scenario.drops_flags = true;
    scenario.removed |= CAUSE_BIT(CAUSE_LAUNCH_BOUND) | CAUSE_BIT(CAUSE_DISPATCH);
    if (whatif->flags)
        whatif->floor_ns = predict(forecast, &scenario);
}

static void survey_loops(struct whatif *whatif, const struct model *model, const bool *scope)
{
    for (uint32_t stream = 0; stream < model->trace->streams.count; stream++) {
        struct stream_loop loop = stream_loop_to_deal(model, scope, stream);
        whatif->looping_streams += loop.iterations > 0;
        if (loop.iterations * loop.length > whatif->loop.iterations * whatif->loop.length)
            whatif->loop = loop;
    }
}

static void chart_streams(struct whatif *whatif, const struct forecast *forecast,
                          struct scenario scenario)
{
    uint32_t asked = scenario.streams;
    uint32_t most = (uint32_t)min64(whatif->loop.iterations, max64(MOST_CHARTED_STREAMS, asked));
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

void whatif_analyse(struct whatif *whatif, const struct model *model,
                    const struct scenario *scenario)
{
    const bool *scope = scenario->scope;
    struct forecast forecast = forecast_under(model, scope, NULL);
    struct schedule schedule;
    replay_run(&schedule, model, scenario);
    struct usage after = usage_measure(model, &schedule, scope);
    *whatif = (struct whatif){forecast.recorded_ns, forecast.replayed_ns,
                              corrected(&forecast, after.span_ns),
                              .crowd = crowd_in(model, &schedule, scope)};
    find_longest_work(&whatif->next, model, &schedule, scope);
    draw(whatif, model, &schedule, scope, &after);
    schedule_free(&schedule);

    uint32_t present = causes_present(model, scope);
    whatif->absent = (scenario->removed | scenario->removed_there) & ~present;
    find_range(whatif, model, *scenario, &after);
    find_next_cause(whatif, &forecast, scenario, present);
    survey_copies(whatif, &forecast, *scenario);
    if (scenario_removes(scenario, CAUSE_STREAM_ORDER)) {
        survey_loops(whatif, model, scope);
        chart_streams(whatif, &forecast, *scenario);
    }
}

void whatif_free(struct whatif *whatif)
{
    array_free(&whatif->steps);
    strip_free(&whatif->before);
    strip_free(&whatif->after);
}
