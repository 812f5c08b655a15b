/* The orderings that no call spells out: the edges of CUDA graphs, and those that an imported trace
 * leaves out. */
#pragma once

#include "viewer-cli/model/model.h"

void dependencies_find(struct model *model);
