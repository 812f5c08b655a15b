/* What each launch asks of the SMs and of memory, where its stalls were sampled. */
#pragma once

#include "viewer-cli/model/model.h"

/* Changes the footprints, and so comes after the guess from their buffers. */
void sampled_demand_fit(struct model *model);
