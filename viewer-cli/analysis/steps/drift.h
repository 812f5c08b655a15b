/* How the steps change over a run, and when they became slower. */
#pragma once

#include "viewer-cli/analysis/steps/steps.h"

/* Steps in a row, added up. */
struct period {
    int64_t start_ns, end_ns;
    int64_t steps, time_ns, busy_ns, ops;
    int64_t idle_ns[CAUSE_COUNT];
};

/* A zeroed one is empty. Neighbours are merged as it grows, so its size is bounded. */
struct drift {
    ARRAY(struct period) periods;
    unsigned halvings;
};

void drift_add(struct drift *drift, const struct step *step, const int64_t idle_ns[CAUSE_COUNT]);
void drift_free(struct drift *drift);

struct slowdown_of_steps {
    struct period before, during; /* without steps if there was none */
    int64_t before_ns, during_ns; /* a typical step of each */
    bool lasts;                   /* to the end of the run */
    enum cause cause; /* whose idle time grew the most; CAUSE_NONE if the GPU's work grew more */
    int64_t grown_ns; /* by so much a step */
};

struct step_history {
    ARRAY(struct period) periods; /* a few, of about as many steps each */
    struct slowdown_of_steps slowdown;
};

/* Leaves out the warm-up. Free the periods. */
struct step_history drift_analyse(const struct drift *drift, const struct steps *steps);

/* CAUSE_NONE if it has no idle time. */
enum cause period_largest_cause(const struct period *period);
