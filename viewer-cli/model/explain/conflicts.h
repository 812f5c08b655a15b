/* Finds, for each operation, the latest earlier ones that use what it uses. */
#pragma once

#include "viewer-cli/model/model.h"

/* Fills in the model's conflicts, in order of issue, and what each stream shows of its data.
 * Returns a new array by operation: whether it may use memory that it does not name. */
bool *conflicts_find(struct model *model);
