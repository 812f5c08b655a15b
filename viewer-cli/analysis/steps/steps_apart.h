/* Sets apart the work that few steps have: evaluation, checkpoints and compilation. */
#pragma once

#include "viewer-cli/analysis/steps/step_marks.h"
#include "viewer-cli/analysis/steps/steps.h"

struct apart_sorter {
    uint32_t *under[APART_KIND_COUNT]; /* by frame */
    bool *is_usual;                    /* by frame: most steps launch from it */
    uint32_t frames[APART_KIND_COUNT]; /* where each kind was last seen */
};

/* Learns from these steps what is usual. */
struct apart_sorter apart_sorter_start(const struct step_marks *marks, const struct trace *trace,
                                       const bool *scope);
void apart_sorter_add(struct apart_sorter *sorter, const struct model *model, uint32_t op,
                      int64_t busy_until_ns, struct step *step);
void apart_sorter_conclude(const struct apart_sorter *sorter, struct steps *steps);
void apart_sorter_free(struct apart_sorter *sorter);
