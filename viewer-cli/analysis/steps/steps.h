/* A program's loop: its requests, or the repeats of an NVTX range, of its stacks or of its
 * launches. */
#pragma once

#include "viewer-cli/analysis/steps/step_list.h"
#include "viewer-cli/analysis/steps/step_marks.h"

/* `scope` holds operations of one device. Steps that start before `steady_from_ns` are warm-up too.
 */
void steps_find(struct steps *steps, const struct model *model, const bool *scope,
                int64_t steady_from_ns);
void steps_free(struct steps *steps);

/* The parts of steps_find. */
void steps_measure(struct steps *steps, const struct model *model, const bool *scope,
                   const struct step_marks *candidate);
void step_add_op(struct step *step, const struct model *model, uint32_t op, int64_t *busy_until_ns);
void steps_conclude(struct steps *steps, int64_t steady_from_ns);
