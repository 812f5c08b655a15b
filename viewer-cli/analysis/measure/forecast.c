#include "viewer-cli/analysis/measure/forecast.h"

#include "base/parallel.h"
#include "base/progress.h"
#include "viewer-cli/analysis/measure/tracer_cost.h"
#include "viewer-cli/model/explain/slowdowns.h"

#include <math.h>

#define MUCH_IDLE 0.05 /* a choice */

/* What the same program varies by from run to run, as shares of its span, of its idle time and of
 * the host's time for launching; and the share of a gain that a real fix may be off by. They were
 * chosen on the tuning sizes of bench/accuracy.py, on an H100. */
#define SPAN_NOISE 0.015
#define IDLE_NOISE 0.1
#define LAUNCHING_NOISE 0.2
#define GAIN_NOISE 0.03

/* Choices. A smaller trace is not worth a thread, and each replay of a larger one takes too much
 * memory. */
enum {
    FEWEST_PARALLEL_OPS = 2000,
    MOST_PARALLEL_OPS = 1000000,
};

static void replay_each(const struct forecast *forecast, size_t count,
                        void (*replay)(void *context, size_t index), void *context)
{
    size_t ops = forecast->model->trace->ops.count;
    progress_show("replaying", 0, 0);
    parallel_for(count, ops >= FEWEST_PARALLEL_OPS && ops <= MOST_PARALLEL_OPS ? MOST_PARALLEL : 1,
                 replay, context);
}

static struct usage replay_usage(const struct forecast *forecast, const struct scenario *scenario)
{
    struct schedule schedule;
    replay_run(&schedule, forecast->model, scenario);
    struct usage usage = usage_measure(forecast->model, &schedule, forecast->measured);
    usage.span_ns += schedule.pinning_ns;
    schedule_free(&schedule);
    return usage;
}

struct forecast forecast_start(const struct model *model, const bool *measured,
                               const struct usage *replayed)
{
    struct forecast forecast = {
        .model = model, .measured = measured, .recorded = usage_measure(model, NULL, measured)};
    progress_show("replaying", 0, 0);
    forecast.replayed = replayed ? *replayed : replay_usage(&forecast, &(struct scenario){0});
    return forecast;
}

void forecast_free(struct forecast *forecast)
{
    for (enum outlook outlook = 0; outlook < OUTLOOK_COUNT; outlook++)
        contention_free(&forecast->contentions[outlook]);
    progress_clear();
}

/* A replay with nothing changed is a little off, and a changed one is taken to be off in the same
 * proportion. Pauses in recording keep their length in both. */
static int64_t scaled_gain(const struct forecast *forecast, int64_t before_ns, int64_t after_ns)
{
    int64_t recorded_ns = usage_recorded_span(&forecast->recorded);
    int64_t replayed_ns = before_ns - forecast->recorded.paused_ns;
    double scale = replayed_ns > 0 ? (double)recorded_ns / (double)replayed_ns : 1;
    return llround(
        fmax(fmin(scale * (double)(before_ns - after_ns), (double)recorded_ns), (double)NEVER_NS));
}

struct outcome forecast_outcome_of(const struct forecast *forecast, const struct schedule *schedule)
{
    struct usage after = usage_measure(forecast->model, schedule, forecast->measured);
    /* The outlooks differ in how kernels slow each other, which matters if more or less overlaps.
     */
    int64_t moved_ns = llabs((after.summed_ns - after.busy_ns) -
                             (forecast->replayed.summed_ns - forecast->replayed.busy_ns));
    return (struct outcome){
        .gain_ns =
            scaled_gain(forecast, forecast->replayed.span_ns, after.span_ns + schedule->pinning_ns),
        .after = after,
        .depends_on_outlook =
            schedule->rests_on_guess ||
            (double)moved_ns > OF_NOTE / 2 * (double)usage_recorded_span(&forecast->recorded)};
}

struct tries {
    const struct forecast *forecast;
    const struct scenario *scenarios;
    struct outcome *outcomes;
};

static void try_one(void *context, size_t index)
{
    const struct tries *tries = context;
    struct schedule schedule;
    replay_run(&schedule, tries->forecast->model, &tries->scenarios[index]);
    tries->outcomes[index] = forecast_outcome_of(tries->forecast, &schedule);
    schedule_free(&schedule);
}

void forecast_try_each(const struct forecast *forecast, const struct scenario *scenarios,
                       size_t count, struct outcome *outcomes)
{
    replay_each(
        forecast, count, try_one,
        &(struct tries){.forecast = forecast, .scenarios = scenarios, .outcomes = outcomes});
}

struct outcome forecast_try(const struct forecast *forecast, const struct scenario *scenario)
{
    struct outcome outcome;
    forecast_try_each(forecast, scenario, 1, &outcome);
    return outcome;
}

int64_t forecast_try_under(struct forecast *forecast, struct scenario scenario,
                           enum outlook outlook)
{
    struct contention *contention = &forecast->contentions[outlook];
    if (!contention->alone_ns) {
        contention_estimate(contention, forecast->model, outlook);
        forecast->replayed_ns[outlook] =
            replay_usage(forecast, &(struct scenario){.contention = contention}).span_ns;
    }
    scenario.contention = contention;
    return scaled_gain(forecast, forecast->replayed_ns[outlook],
                       replay_usage(forecast, &scenario).span_ns);
}

/* The best outlook, and then the worst. */
struct extremes {
    struct forecast *forecast;
    struct scenario scenarios[2];
    int64_t gains_ns[2];
};

static void try_extreme(void *context, size_t index)
{
    struct extremes *extremes = context;
    extremes->gains_ns[index] = forecast_try_under(extremes->forecast, extremes->scenarios[index],
                                                   index ? OUTLOOK_WORST : OUTLOOK_BEST);
}

/* Widens the gain's range to hold what the two scenarios gain. */
static void add_extremes(struct gain *gain, struct forecast *forecast, struct scenario best,
                         struct scenario worst)
{
    struct extremes extremes = {.forecast = forecast, .scenarios = {best, worst}};
    replay_each(forecast, COUNT_OF(extremes.gains_ns), try_extreme, &extremes);
    gain->low_ns = min64(gain->low_ns, min64(extremes.gains_ns[0], extremes.gains_ns[1]));
    gain->high_ns = max64(gain->high_ns, max64(extremes.gains_ns[0], extremes.gains_ns[1]));
}

int64_t forecast_new_idle_ns(const struct forecast *forecast, const struct outcome *outcome)
{
    int64_t idle_ns = forecast_added_idle_ns(forecast, outcome);
    return (double)idle_ns >= MUCH_IDLE * (double)usage_recorded_span(&forecast->recorded) ? idle_ns
                                                                                           : 0;
}

/* Shorter kernels can leave the GPU waiting for the host, which untraced is a little quicker. */
static int64_t untraced_extra_ns(const struct forecast *forecast, const struct scenario *scenario,
                                 const struct outcome *outcome)
{
    int64_t idle_ns = scenario->removed & causes_with(CAUSE_SHORTENS_KERNELS)
                          ? forecast_new_idle_ns(forecast, outcome)
                          : 0;
    return idle_ns ? min64(idle_ns, tracer_cost_of(forecast->model, forecast->measured).high_ns)
                   : 0;
}

struct gain forecast_gain(struct forecast *forecast, const struct scenario *scenario,
                          const struct outcome *outcome, bool is_ceiling)
{
    int64_t gain_ns = max64(outcome->gain_ns, 0);
    struct gain gain = {
        .ns = gain_ns, .low_ns = gain_ns, .high_ns = gain_ns, .is_ceiling = is_ceiling};
    if (outcome->depends_on_outlook)
        add_extremes(&gain, forecast, *scenario, *scenario);
    if (is_ceiling)
        return (struct gain){
            .ns = gain_ns, .low_ns = 0, .high_ns = gain.high_ns, .is_ceiling = true};
    int64_t span_ns = usage_recorded_span(&forecast->recorded);
    int64_t idle_ns = span_ns - forecast->recorded.busy_ns;
    int64_t noise_ns =
        llround(GAIN_NOISE * (double)gain_ns + IDLE_NOISE * (double)min64(gain_ns, idle_ns));
    gain.low_ns = max64(gain.low_ns - noise_ns, 0);
    gain.high_ns += min64(noise_ns + untraced_extra_ns(forecast, scenario, outcome),
                          (span_ns - gain.high_ns) / 2);
    return gain;
}

struct scenario forecast_extreme(struct scenario scenario, enum outlook outlook, cause_set ceilings)
{
    scenario.launching_drift = outlook == OUTLOOK_BEST ? -LAUNCHING_NOISE : LAUNCHING_NOISE;
    if (outlook == OUTLOOK_BEST)
        return scenario;
    scenario.removed &= ~ceilings;
    scenario.removed_at_targets &= ~ceilings;
    scenario.keep_uncertain_waits = causes_with(CAUSE_ORDERS);
    return scenario;
}

int64_t forecast_noise_ns(int64_t span_ns, int64_t gain_ns)
{
    return llround(SPAN_NOISE * (double)span_ns +
                   GAIN_NOISE * (double)min64(llabs(gain_ns), span_ns));
}

struct span_range forecast_span_range(struct forecast *forecast, struct scenario scenario,
                                      const struct outcome *outcome)
{
    int64_t predicted_ns = forecast->recorded.span_ns - outcome->gain_ns;
    struct scenario worst = scenario;
    scenario.launching_drift = -LAUNCHING_NOISE;
    worst.launching_drift = LAUNCHING_NOISE;
    struct gain gain = {.low_ns = outcome->gain_ns, .high_ns = outcome->gain_ns};
    add_extremes(&gain, forecast, scenario, worst);
    struct span_range range = {.low_ns = forecast->recorded.span_ns - gain.high_ns,
                               .high_ns = forecast->recorded.span_ns - gain.low_ns};
    int64_t paused_ns = forecast->recorded.paused_ns;
    int64_t noise_ns =
        forecast_noise_ns(predicted_ns - paused_ns, outcome->gain_ns) +
        llround(IDLE_NOISE *
                (double)max64(outcome->after.span_ns - outcome->after.busy_ns - paused_ns, 0));
    return (struct span_range){max64(range.low_ns - noise_ns, 0), range.high_ns + noise_ns};
}

struct gain gain_part(const struct gain *whole, int64_t part_ns)
{
    double share = (double)part_ns / (double)max64(whole->ns, 1);
    if (!whole->ns)
        return (struct gain){.ns = part_ns,
                             .low_ns = 0,
                             .high_ns = max64(part_ns, whole->high_ns),
                             .is_ceiling = whole->is_ceiling};
    return (struct gain){.ns = part_ns,
                         .low_ns = llround(fmin(share, 1) * (double)whole->low_ns),
                         .high_ns =
                             max64(part_ns, llround(fmin(share, 1) * (double)whole->high_ns)),
                         .is_ceiling = whole->is_ceiling};
}
