/* Finds the other loops that do what a loop's steps do, as a benchmark's warm-up loop does. */
#pragma once

#include "viewer-cli/analysis/steps/step_marks.h"

/* Returns the rounds before and after `marks` that launch the kernels of its middle step, in the
 * same order and sizes, at least twice in a row. */
struct step_marks step_twins_find(const struct model *model, const bool *scope,
                                  const struct step_marks *marks);
