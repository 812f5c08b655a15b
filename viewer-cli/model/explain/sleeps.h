/* Follows a thread that sleeps outside CUDA to what it waits for: the GPU, or work that has not
 * come. Any other sleep is the host's own time. */
#pragma once

#include "viewer-cli/model/model.h"

void sleeps_find(struct model *model);
