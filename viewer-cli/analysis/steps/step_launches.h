/* Steps from the names of one stream's launches alone. */
#pragma once

#include "viewer-cli/analysis/steps/step_marks.h"

/* What repeats inside one launch of a graph is one step. `is_python` says that Python drives the
 * launches. */
struct step_marks step_launches_find(const struct model *model, const bool *scope, uint32_t stream,
                                     bool is_python, bool is_whole_run);
