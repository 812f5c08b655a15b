/* Kernels that take much of a GPU's time, and are not known to be near any of its limits. */
#pragma once

#include "viewer-cli/model/diagnosis.h"
#include "viewer-cli/model/model.h"

/* `is_explained` is by operation: it has another flaw, which says more. */
void slow_kernels_find(struct model *model, const bool *is_explained);

/* Of one launch. */
struct rates rates_of_op(const struct model *model, uint32_t op);

/* Of a slow kernel; NULL unless its stalls were sampled. */
const struct diagnosis *diagnosis_of_op(const struct model *model, uint32_t op);
