/* Steps from the repeats of an NVTX range. */
#pragma once

#include "viewer-cli/analysis/steps/step_marks.h"

struct step_marks step_ranges_find(const struct model *model, const bool *scope);

/* By those ranges of a process whose names differ from this one only in their numbers. */
struct step_marks step_ranges_like(const struct model *model, const bool *scope, uint32_t process,
                                   uint32_t name);
