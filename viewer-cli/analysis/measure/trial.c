#include "viewer-cli/analysis/measure/trial.h"

#include "viewer-cli/analysis/measure/selection.h"

struct trial trial_start(const struct model *model, const struct usage *replayed, const bool *fixed,
                         const bool *measured)
{
    struct trial trial = {
        .forecast = forecast_start(model, measured, replayed),
        .scenario = {.scope = fixed, .first_op = selection_first(model, measured)}};
    trial.span_ns = usage_recorded_span(&trial.forecast.recorded);
    return trial;
}

struct outcome trial_remove(const struct trial *trial, cause_set causes)
{
    struct scenario scenario = trial->scenario;
    scenario.removed = causes;
    return forecast_try(&trial->forecast, &scenario);
}

void trial_remove_each(const struct trial *trial, cause_set causes,
                       struct outcome outcomes[CAUSE_COUNT])
{
    struct scenario scenarios[CAUSE_COUNT];
    struct outcome tried[CAUSE_COUNT];
    size_t count = 0;
    for (enum cause cause = 0; cause < CAUSE_COUNT; cause++) {
        scenarios[count] = trial->scenario;
        scenarios[count].removed = CAUSE_BIT(cause);
        count += (causes & CAUSE_BIT(cause)) != 0;
    }
    forecast_try_each(&trial->forecast, scenarios, count, tried);
    for (enum cause cause = CAUSE_COUNT; cause-- > 0;)
        if (causes & CAUSE_BIT(cause))
            outcomes[cause] = tried[--count];
}

struct gain trial_gain(struct trial *trial, cause_set causes, const struct outcome *outcome,
                       bool is_ceiling)
{
    struct scenario scenario = trial->scenario;
    scenario.removed = causes;
    return forecast_gain(&trial->forecast, &scenario, outcome, is_ceiling);
}

/* Work moved alongside other work if the busy time shrank by more than the work did. */
bool trial_adds_overlap(const struct trial *trial, const struct outcome *outcome)
{
    const struct usage *before = &trial->forecast.replayed;
    const struct usage *after = &outcome->after;
    int64_t saved_ns =
        before->busy_ns - after->busy_ns - max64(0, before->summed_ns - after->summed_ns);
    return trial_reaches(trial, saved_ns, OF_NOTE);
}
