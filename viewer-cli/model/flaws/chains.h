/* Flaws that show in the order of a stream's kernels: data that passes through memory from one to
 * the next, or that is only rearranged for the next. */
#pragma once

#include "viewer-cli/model/model.h"

void chains_find_flaws(struct model *model);
