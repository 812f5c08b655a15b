/* Steps from the repeats of an NVTX range. */
#pragma once

#include "viewer-cli/analysis/steps/step_marks.h"

/* Among the ranges that come at least `fewest` times. */
struct step_marks step_ranges_find(const struct model *model, const bool *scope, size_t fewest);

/* Marks by those ranges of a process whose names differ from this one only in their numbers. A key
 * tells one range from the next, in any segment. */
void step_ranges_mark(const struct model *model, const bool *scope, uint32_t process, uint32_t name,
                      struct step_mark *marks);
