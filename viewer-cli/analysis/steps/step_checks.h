/* Tells steps from other things that repeat. */
#pragma once

#include "viewer-cli/analysis/steps/step_marks.h"

/* Whether the rounds hold most of the GPU's work, follow one another, and are alike. A loop that
 * deals work over streams fails, and so does one over sizes. A program that `may_tune` its kernels
 * can do more of its work before the steps. */
bool step_marks_look_like_steps(const struct model *model, const bool *scope,
                                const struct step_marks *marks, bool may_tune);
