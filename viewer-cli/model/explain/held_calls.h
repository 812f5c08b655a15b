/* An allocation or a free holds a lock of the driver's, and so holds other threads' launches. */
#pragma once

#include "viewer-cli/model/model.h"

/* Gives CAUSE_ALLOCATION to the slow launches that spent most of their time beside such a call. */
void held_calls_find(struct model *model);
