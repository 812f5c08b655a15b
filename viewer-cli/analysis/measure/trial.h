/* Tries fixes on one part of a trace. */
#pragma once

#include "viewer-cli/analysis/measure/forecast.h"

struct trial {
    struct forecast forecast;
    struct scenario scenario; /* whose waits are fixed; it removes nothing yet */
    int64_t span_ns;          /* that gains are shares of */
};

/* `replayed` is the usage of `measured` in a replay with nothing changed. */
struct trial trial_start(const struct model *model, const struct usage *replayed, const bool *fixed,
                         const bool *measured);

static inline bool trial_reaches(const struct trial *trial, int64_t ns, double share)
{
    return ns > 0 && (double)ns >= share * (double)trial->span_ns;
}

struct outcome trial_remove(const struct trial *trial, cause_set causes);

/* Removes each cause by itself, and fills in its outcome. */
void trial_remove_each(const struct trial *trial, cause_set causes,
                       struct outcome outcomes[CAUSE_COUNT]);

struct gain trial_gain(struct trial *trial, cause_set causes, const struct outcome *outcome,
                       bool is_ceiling);

/* Whether the fix moved work alongside other work. */
bool trial_adds_overlap(const struct trial *trial, const struct outcome *outcome);
