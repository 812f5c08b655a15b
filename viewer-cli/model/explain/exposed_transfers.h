/* Finds the copies and collectives that ran with no compute beside them. */
#pragma once

#include "viewer-cli/model/model.h"

enum {
    FEWEST_PIPELINED_ROUNDS = 4 /* of a loop, for a second buffer to pay; a choice */
};

/* Adds to the model's `kernel_delays`. Needs `line_calls`. */
void exposed_transfers_find(struct model *model);
