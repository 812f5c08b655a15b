/* A rule for where steps begin, learnt on one part of a run. It then holds for every segment and
 * every burst, wherever those were cut. */
#pragma once

#include "viewer-cli/analysis/steps/steps.h"
#include "viewer-cli/analysis/steps/steps_apart.h"

struct step_marker {
    enum step_sign sign;
    uint32_t process, range_name; /* for ranges */
    uint32_t stream, length;      /* for launches: so many in a row make a symbol */
    uint64_t symbol;              /* with which each step begins: that, or a frame */
    uint32_t loop;
    int64_t layers;
    int64_t step_ops, step_ns; /* of one of the steps that it was learnt on */
    struct apart_sorter sorter;
};

/* `scope` holds operations of one device. Of a run in bursts, the one with the most is used. */
struct step_marker step_marker_learn(const struct model *model, const bool *scope);

/* Sets `begins`, which is by operation, for those that begin a step. Requests need no marks. */
void step_marker_apply(const struct step_marker *marker, const struct model *model,
                       const bool *scope, bool *begins);
void step_marker_free(struct step_marker *marker);
