/* The steps of a program, once they are found. */
#pragma once

#include "viewer-cli/model/model.h"

enum apart_kind {
    APART_EVALUATION,
    APART_CHECKPOINT,
    APART_COMPILATION,
    APART_KIND_COUNT,
};

/* On the GPU's timeline, each runs from its first operation to that of the next. A request runs
 * from one time without work to the next. */
struct step {
    int64_t start_ns, end_ns, busy_ns;
    int64_t ops;
    int64_t apart_ns;                  /* of its time: that of work which few steps have */
    int64_t rare_ns[APART_KIND_COUNT]; /* what may be such work */
    bool has_first_launch;             /* of some kernel */
};

struct apart {
    int64_t count, time_ns;    /* the steps that it follows, and how long it takes in all */
    uint32_t frame;            /* the user's line, or NONE */
    size_t last_step, spacing; /* of those steps; 0 for a spacing that varies */
    bool is_usual;             /* most steps have it, so it is not set apart */
};

struct steps {
    ARRAY(struct step) all; /* empty if nothing repeats */
    size_t warm_up;         /* the first ones, up to the last that is far slower than any later */
    int64_t omitted;        /* those that follow, and are in the figures alone */
    int64_t last_ns;        /* the end of the last */
    int64_t busy_before_ns,
        busy_by_end_ns;  /* of the device, at the first's start and at that end */
    int64_t bursts;      /* in which they were recorded; 0 for a run without rests */
    uint32_t range_name; /* of the first range that marks one, or NONE */
    uint32_t loop;       /* the user's line at which each begins, as a frame; or NONE */
    bool are_requests;
    bool has_twins;      /* they come from several loops, such as one to warm up and one to time */
    int64_t layers;      /* the repeats inside each; 0 if not known */
    int64_t micro_steps; /* in each; 0 unless there are several */
    struct apart apart[APART_KIND_COUNT];
    int64_t median_ns, shortest_ns, longest_ns; /* after the warm-up, and without what is apart */
};

static inline int64_t step_own_ns(const struct step *step)
{
    return step->end_ns - step->start_ns - step->apart_ns;
}

static inline int64_t steps_steady_count(const struct steps *steps)
{
    return (int64_t)(steps->all.count - steps->warm_up) + steps->omitted;
}

/* Also fills in the lengths of the other steps. Those that start before `steady_from_ns` are
 * warm-up in any case. */
void steps_find_warm_up(struct steps *steps, int64_t steady_from_ns);
void steps_free(struct steps *steps);

/* The same share of the usual step as `ns` is of the steady state. */
static inline int64_t steps_share_of_usual(const struct steps *steps, int64_t ns, int64_t span_ns)
{
    return (int64_t)((double)ns * (double)steps->median_ns / (double)max64(span_ns, 1));
}

/* What each step has of an amount in the steady state, which lasts for `span_ns`. Bursts also hold
 * parts of steps. */
static inline int64_t steps_share_of(const struct steps *steps, int64_t ns, int64_t span_ns)
{
    return steps->bursts ? steps_share_of_usual(steps, ns, span_ns)
                         : ns / steps_steady_count(steps);
}

/* Whether a share of the steady state is about that share of the usual step. It is not where a few
 * long steps, or work outside them, take much of the time. */
static inline bool steps_stand_for(const struct steps *steps, int64_t span_ns)
{
    return steps->bursts ||
           1.25 * (double)steps->median_ns * (double)steps_steady_count(steps) >= (double)span_ns;
}

/* The steps in a round of the loop around them, which each evaluation ends; 0 if there is none. */
static inline int64_t steps_in_epoch(const struct steps *steps)
{
    return (int64_t)steps->apart[APART_EVALUATION].spacing;
}
