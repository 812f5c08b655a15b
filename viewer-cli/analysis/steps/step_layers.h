/* Counts a model's layers, where one count explains nearly all that repeats in a pass. Take these
 * launches:
 *
 *     embed   norm attend norm mix   norm attend norm mix   norm attend norm mix   head
 *
 * `attend` and `mix` come three times, and `norm` twice as often, so there are three layers. A
 * model in stages of three, four and six blocks has no such count. Both functions return 0 then. */
#pragma once

#include "viewer-cli/analysis/steps/step_visits.h"

enum {
    MOST_LAYERS = 128, /* a choice: a longer loop in a model runs over time or over data */
};

/* From the stacks of the forward pass among these visits, which are those of one pass. */
int64_t step_layers_by_stacks(const struct trace *trace, const struct visit *first,
                              const struct visit *end);

/* From the names of the kernels in scope between these operations, both included. */
int64_t step_layers_by_names(const struct trace *trace, const bool *scope, uint32_t first_op,
                             uint32_t last_op);
