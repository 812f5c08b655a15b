/* Where recording went on after a rest between bursts. */
#pragma once

#include "viewer-cli/model/model.h"

void bursts_find(struct model *model);

/* The work that was queued before a burst is not in the trace, so the wait of each stream's first
 * operation in it is no evidence. */
void bursts_excuse_first_ops(struct model *model);
