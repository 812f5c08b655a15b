/* Why kernels ran long, as opposed to why they started late. */
#pragma once

#include "viewer-cli/model/explain/time_alone.h"

/* Fills in the model's `kernel_delays`. Needs its slowdowns and each operation's last gate. */
void kernel_delays_find(struct model *model, const struct sharing *sharings);
