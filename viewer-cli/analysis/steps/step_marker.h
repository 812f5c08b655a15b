/* Marks the steps in any segment, from what the finders saw of the run. Where they saw all of it,
 * the marker is their list. Otherwise it is a rule, which holds wherever the run is cut. */
#pragma once

#include "viewer-cli/analysis/steps/step_marks.h"
#include "viewer-cli/analysis/steps/steps_apart.h"

struct step_marker {
    enum step_sign sign;
    bool is_list, has_twins;
    /* In a list, the ids of the steps' first operations. In a rule, the stacks or the runs of
     * launches that each step has once. */
    struct map keys;
    int64_t last_start_ns;        /* for a list: that of the loop's last operation */
    uint32_t process, range_name; /* for ranges */
    uint32_t stream, length;      /* for launches: so many in a row make a key */
    struct map key_of_symbol;     /* for launches: the number of the key that it begins */
    uint32_t loop;
    int64_t layers, micro_steps;
    int64_t steps, step_ops, step_ns; /* that it was learnt on, and the size of one */
    struct apart_sorter sorter;
};

/* `scope` holds operations of one device. Of a run in bursts, the one with the most is used.
 * Learning needs the model only to DEPTH_ORDER. */
struct step_marker step_marker_learn(const struct model *model, const bool *scope,
                                     bool is_whole_run);

/* For a part of a run: the rule of a range that is too long to repeat in the part, and that marks
 * the steps if it repeats in the run. Its sign is SIGN_NONE if there is no such range. */
struct step_marker step_marker_learn_outer(const struct model *model, const bool *scope);

/* Fills in `marks`, which is by operation, for those in scope. */
void step_marker_apply(const struct step_marker *marker, const struct model *model,
                       const bool *scope, struct step_mark *marks);
void step_marker_free(struct step_marker *marker);

static inline bool step_marker_has_phases(const struct step_marker *marker)
{
    return !marker->is_list && (marker->sign == SIGN_STACKS || marker->sign == SIGN_LAUNCHES);
}
