/* Sets apart the work that few steps have: evaluation, checkpoints and compilation. */
#pragma once

#include "viewer-cli/analysis/step_list.h"

void steps_set_apart(struct steps *steps, const struct model *model, const bool *scope);
