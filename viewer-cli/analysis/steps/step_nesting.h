/* How a loop's rounds lie among the visits to other stacks. `marker` is a stack that each round
 * visits once. */
#pragma once

#include "viewer-cli/analysis/steps/step_marks.h"
#include "viewer-cli/analysis/steps/step_visits.h"

/* Whether `inner` is visited both before the first visit to `marker` and after the last. Then the
 * marker is in a branch that some rounds of the inner loop take, and in no loop around it. */
bool step_nesting_is_branch(const visit_list *visits, uint32_t marker, uint32_t inner);

/* Whether nearly each round copies something to the host, as a model's layers do not. */
bool step_nesting_reads_back(const struct trace *trace, const bool *scope,
                             const struct step_marks *marks);

/* A round may begin with an inner loop, which has no stack that is visited once. Moves the marks
 * that are at `marker` back to such a beginning, and returns its stack, or else `marker`. */
uint32_t step_nesting_rewind(const struct trace *trace, const visit_list *visits, uint32_t marker,
                             struct step_marks *marks);
