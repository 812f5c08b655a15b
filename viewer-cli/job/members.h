/* Sorts a rank's collectives by the group that they are with. */
#pragma once

#include "viewer-cli/job/collective_log.h"
#include "viewer-cli/job/rank_view.h"

/* Fills in the memberships and members of a rank that has its kernels. `numbers` is by the log's
 * kernel: its index among those of its rank, or NONE. */
void members_find(struct rank *rank, struct rank_owner owner, const struct trace *trace,
                  const struct collective_log *log, const uint32_t *numbers);
