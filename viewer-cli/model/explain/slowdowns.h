/* How much longer each kernel ran beside others than it does alone. */
#pragma once

#include "viewer-cli/model/explain/time_alone.h"

/* Returns a new array by op config. */
struct slowdown *slowdowns_measure(const struct model *model, const struct sharing *sharings);

/* Needs the model's slowdowns. */
void contention_estimate(struct contention *contention, const struct model *model,
                         enum outlook outlook);
