/* Steps from the stacks of the launches. Which kernels a line launches may vary, but the program
 * comes back to each line of its loop once in a step. */
#pragma once

#include "viewer-cli/analysis/steps/step_marks.h"

enum {
    MOST_INNER_ROUNDS =
        32, /* a choice: a loop with so many in each round of another holds the steps */
};

/* Where the only repeats are those of a model's layers, all the work is one step. */
struct step_marks step_stacks_find(const struct model *model, const bool *scope, bool is_whole_run);
