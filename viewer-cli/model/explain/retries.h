/* Finds the allocations that succeeded only once cached memory had been freed. */
#pragma once

#include "viewer-cli/model/model.h"

/* Gives CAUSE_MEMORY_PRESSURE to those of their calls that had CAUSE_ALLOCATION. */
void retries_find(struct model *model);
