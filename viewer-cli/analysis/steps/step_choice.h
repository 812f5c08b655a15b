/* Chooses among the kinds of evidence for a program's steps. Take these launches, in one stream:
 *
 *     fill   embed layer layer loss   embed layer layer loss   embed layer layer loss   copy
 *
 * If the thread waits for work before each `embed`, they are three requests. If an NVTX range holds
 * each `embed` to `loss`, the range marks the steps. With stacks, the lines of `embed` and `loss`
 * are reached three times and that of `layer` six times, so there are three steps of two layers.
 * With names alone, the longest stretch that repeats has a period of four. Each finder thus marks
 * the three `embed`, and the last `loss` as the loop's end. The first whose steps hold enough of
 * the work, and look like steps, is taken. */
#pragma once

#include "viewer-cli/analysis/steps/step_marks.h"

/* `scope` holds operations of one device. Only in a whole run can steps come from several loops: a
 * rule that is learnt on a part knows one. */
struct step_marks step_marks_choose(const struct model *model, const bool *scope,
                                    bool is_whole_run);
