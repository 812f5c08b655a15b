/* Finds the other loops that do what a loop's steps do, as a benchmark's warm-up loop does. */
#pragma once

#include "viewer-cli/analysis/steps/step_marks.h"
#include "viewer-cli/analysis/steps/step_visits.h"

/* Returns the rounds before and after `marks` that launch the kernels of its middle step, in the
 * same order and sizes, at least twice in a row. */
struct step_marks step_twins_find(const struct model *model, const bool *scope,
                                  const struct step_marks *marks);

/* Finds the loops before and after `marks` whose rounds begin with the same kernel, and spend
 * nearly all their time in the same ones, as the phases of a simulation do. Sets their first stacks
 * in `is_marker`, which is by frame, and returns whether there is any. */
bool step_twins_add_cousins(const struct trace *trace, const bool *scope, const visit_list *visits,
                            const struct step_marks *marks, bool *is_marker);
