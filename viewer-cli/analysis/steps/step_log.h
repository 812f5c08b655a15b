/* The one place where steps are measured: operation by operation, from a marker's marks. */
#pragma once

#include "viewer-cli/analysis/measure/idle.h"
#include "viewer-cli/analysis/steps/drift.h"
#include "viewer-cli/analysis/steps/step_marker.h"
#include "viewer-cli/model/median.h"

struct step_log {
    struct step_marker marker;
    struct steps steps;
    struct drift drift;
    struct step step;             /* at hand */
    struct step in_loop;          /* the same, up to its last operation that was of the loop */
    struct step like_last;        /* and up to as many operations as the step before had */
    int64_t idle_ns[CAUSE_COUNT]; /* in it */
    uint32_t key;                 /* where the marker has phases: that begins each */
    struct map recent[2];         /* otherwise: those that began the last ones, and those before */
    bool is_open, has_settled;
    bool *was_launched;        /* by name */
    int64_t last_ops, last_ns; /* of the step before */
    int64_t busy_ns, busy_until_ns, last_start_ns;
    int64_t covered;       /* operations, in steps that are like those which the marker saw */
    struct median lengths; /* of all the steps, and of the omitted ones: */
    int64_t shortest_ns, longest_ns;
};

/* Takes the marker. */
void step_log_start(struct step_log *log, const struct trace *trace, struct step_marker marker);

/* The causes of the idle time before the next operation. */
void step_log_add_idle(struct step_log *log, const struct idle_split *idle);

/* Where the marker has phases, each key is one place in the loop, and a step begins whenever the
 * run's first key comes again. Otherwise each new key begins one. A step that a rest cuts is left
 * out. Returns whether the operation began a step. */
bool step_log_add(struct step_log *log, const struct model *model, uint32_t op,
                  struct step_mark mark);

/* Steps that start before `steady_from_ns` are warm-up too. Leaves the steps and the drift to the
 * caller. */
void step_log_finish(struct step_log *log, int64_t steady_from_ns);
