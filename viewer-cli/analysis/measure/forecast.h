/* From replays to gains. `overlap` and `whatif` both go through here, and so agree. */
#pragma once

#include "viewer-cli/analysis/measure/usage.h"

/* A choice: the share of the span that a fix must gain to be of note. */
#define OF_NOTE 0.02

struct gain {
    int64_t ns;
    int64_t low_ns, high_ns;
    bool is_ceiling; /* `ns` is only an upper bound */
};

struct span_range {
    int64_t low_ns, high_ns;
};

struct forecast {
    const struct model *model;
    const bool *measured; /* the operations whose span is compared */
    struct usage recorded;
    struct usage replayed; /* with nothing changed */
    /* By outlook, once one is asked for. */
    struct contention contentions[OUTLOOK_COUNT];
    int64_t replayed_ns[OUTLOOK_COUNT];
};

struct outcome {
    int64_t gain_ns; /* negative for a loss */
    struct usage after;
    bool depends_on_outlook;
};

/* `replayed` saves a replay, and may be NULL. */
struct forecast forecast_start(const struct model *model, const bool *measured,
                               const struct usage *replayed);
void forecast_free(struct forecast *forecast);

struct outcome forecast_outcome_of(const struct forecast *forecast,
                                   const struct schedule *schedule);

/* Replays, with the likely slowdowns. */
struct outcome forecast_try(const struct forecast *forecast, const struct scenario *scenario);

/* The same for several, side by side. */
void forecast_try_each(const struct forecast *forecast, const struct scenario *scenarios,
                       size_t count, struct outcome *outcomes);

/* Returns the gain of a replay under OUTLOOK_BEST or OUTLOOK_WORST. */
int64_t forecast_try_under(struct forecast *forecast, struct scenario scenario,
                           enum outlook outlook);

/* The gain of a scenario that was tried, never below 0, with its range. */
struct gain forecast_gain(struct forecast *forecast, const struct scenario *scenario,
                          const struct outcome *outcome, bool is_ceiling);

/* The range of the span that a run with the change would have, which also allows for the noise from
 * one run to the next. */
struct span_range forecast_span_range(struct forecast *forecast, struct scenario scenario,
                                      const struct outcome *outcome);

/* The scenario at one end of its range, but for its contention. At the worst, the fixes of
 * `ceilings` gain nothing, and the waits whose data is in doubt stay. */
struct scenario forecast_extreme(struct scenario scenario, enum outlook outlook,
                                 cause_set ceilings);

/* What a predicted span varies by from run to run, apart from its idle time. */
int64_t forecast_noise_ns(int64_t span_ns, int64_t gain_ns);

static inline struct gain gain_as_ceiling(struct gain gain)
{
    return (struct gain){.ns = gain.ns, .high_ns = gain.high_ns, .is_ceiling = true};
}

/* A part of a gain, with a range in proportion. */
struct gain gain_part(const struct gain *whole, int64_t part_ns);

/* Negative where a scenario takes idle time away. */
static inline int64_t forecast_added_idle_ns(const struct forecast *forecast,
                                             const struct outcome *outcome)
{
    return (outcome->after.span_ns - outcome->after.busy_ns) -
           (forecast->replayed.span_ns - forecast->replayed.busy_ns);
}

/* The same, but 0 unless it is a fair share of the span. */
int64_t forecast_new_idle_ns(const struct forecast *forecast, const struct outcome *outcome);
