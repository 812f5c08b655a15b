/* Steps from the repeats of an NVTX range. */
#pragma once

#include "viewer-cli/analysis/step_marks.h"

struct step_marks step_ranges_find(const struct model *model, const bool *scope);
