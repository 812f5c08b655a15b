/* How a loop's rounds lie among the visits to other stacks. `marker` is a stack that each round
 * visits once. */
#pragma once

#include "viewer-cli/analysis/steps/step_marks.h"
#include "viewer-cli/analysis/steps/step_visits.h"

/* Whether nearly each round copies something to the host, as a model's layers do not. */
bool step_nesting_reads_back(const struct trace *trace, const bool *scope,
                             const struct step_marks *marks);

/* A round may begin with an inner loop, which has no stack that is visited once. Moves the marks
 * that are at `marker` back to such a beginning, and returns its stack, or else `marker`. */
uint32_t step_nesting_rewind(const struct trace *trace, const visit_list *visits, uint32_t marker,
                             struct step_marks *marks);
