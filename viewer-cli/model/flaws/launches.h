/* Launches whose blocks or grids leave much of the GPU unused. */
#pragma once

#include "viewer-cli/model/model.h"

/* `shared` is the share of its time in which other kernels ran too. */
void launch_find_flaws(struct model *model, uint32_t op, double shared, int64_t launches);

/* The threads of the block that would fill most of an SM, with as many registers and as much
 * shared memory for each thread. */
int64_t launch_better_block(const struct model *model, uint32_t op);
