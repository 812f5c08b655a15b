/* Kernels that take much of a GPU's time, and are not known to be near any of its limits. */
#pragma once

#include "viewer-cli/model/model.h"
#include "viewer-cli/model/rates.h"

/* `is_explained` is by operation: it has another flaw, which says more. */
void slow_kernels_find(struct model *model, const bool *is_explained);

/* Of one launch. */
struct rates rates_of_op(const struct model *model, uint32_t op);
