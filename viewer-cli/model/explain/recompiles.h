/* Finds the time in which code is built or loaded at a place that the thread has been through
 * before. A first pass through any code builds and loads, and that is only start-up. */
#pragma once

#include "viewer-cli/model/model.h"

/* Needs the calls' causes and their sleeps. It finds nothing in a trace without stacks. */
void recompiles_find(struct model *model);
