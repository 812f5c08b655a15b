/* Finds the steps of a long trace, or of one in bursts, as its operations go by. */
#pragma once

#include "viewer-cli/analysis/steps/drift.h"
#include "viewer-cli/analysis/steps/step_marker.h"
#include "viewer-cli/model/median.h"

struct step_log {
    struct step_marker marker;
    struct steps steps;
    struct drift drift;
    struct step step;             /* at hand */
    struct step cut_short;        /* the same, when it had as many operations as the one before */
    int64_t idle_ns[CAUSE_COUNT]; /* in it */
    bool is_open, has_settled;
    int64_t last_ops, busy_until_ns, last_start_ns;
    struct median lengths; /* of all the steps, and of the omitted ones: */
    int64_t shortest_ns, longest_ns;
};

/* Takes the marker. */
void step_log_start(struct step_log *log, struct step_marker marker);

/* The causes of the idle time before the next operation. */
void step_log_add_idle(struct step_log *log, const int64_t by_cause[CAUSE_COUNT]);

/* A step that a rest cuts is left out. */
void step_log_add(struct step_log *log, const struct model *model, uint32_t op, bool begins);

/* Leaves the steps and the drift to the caller. */
void step_log_finish(struct step_log *log, int64_t steady_from_ns);

/* As steps_find, for a trace in bursts that is in memory. */
void steps_find_in_bursts(struct steps *steps, const struct model *model, const bool *scope,
                          int64_t steady_from_ns);
