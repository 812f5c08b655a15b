/* Why the host issued an operation late. */
#pragma once

#include "viewer-cli/model/model.h"

/* Gives each operation that gates_find left with CAUSE_LAUNCH_BOUND its real cause. */
void lateness_blame(struct model *model);
