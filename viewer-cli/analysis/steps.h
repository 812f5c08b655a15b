/* A program's loop: the repeats of an NVTX range or, without one, of its launches. */
#pragma once

#include "viewer-cli/model/model.h"

enum {
    STEP_FEWEST_OPS = 3 /* a choice, for a step that no range marks */
};

/* On the GPU's timeline, each runs from its first operation to that of the next. */
struct step {
    int64_t start_ns, end_ns, busy_ns;
    int64_t ops;
};

struct steps {
    ARRAY(struct step) all; /* empty if nothing repeats */
    size_t warm_up;         /* the first ones, up to the last that is far slower than any later */
    uint32_t range;         /* the first of those that mark them, or NONE */
    int64_t median_ns, shortest_ns, longest_ns; /* after the warm-up */
};

/* `scope` holds operations of one device. Steps that start before `steady_from_ns` are warm-up too.
 */
void steps_find(struct steps *steps, const struct model *model, const bool *scope,
                int64_t steady_from_ns);
void steps_free(struct steps *steps);

static inline int64_t steps_steady_count(const struct steps *steps)
{
    return (int64_t)(steps->all.count - steps->warm_up);
}
