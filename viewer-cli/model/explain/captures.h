/* While a stream is being captured, calls on it launch and order nothing. */
#pragma once

#include "viewer-cli/model/model.h"

/* Marks the calls that only added to a CUDA graph. */
void captures_find(struct model *model);
