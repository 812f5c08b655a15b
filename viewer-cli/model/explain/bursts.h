/* Where recording went on after a rest between bursts. */
#pragma once

#include "viewer-cli/model/model.h"

/* The work that was queued before a burst is not in the trace, so the wait of each stream's first
 * operation in it is no evidence. */
void bursts_find(struct model *model);
