/* Reduces all the orderings within a rank to a few for each collective: which earlier ones it has
 * to wait for, through streams, events and the host's threads. */
#pragma once

#include "viewer-cli/job/rank_view.h"
#include "viewer-cli/model/replay/replay.h"

/* Fills in one variant, from a replay's course or with NULL from the recording. */
void predecessors_find(struct rank *rank, enum variant variant, const struct rank_view *view,
                       const struct course *course);
