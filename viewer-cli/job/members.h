/* Sorts a rank's collectives by the group that they are with. */
#pragma once

#include "viewer-cli/job/rank_view.h"
#include "viewer-cli/job/requests.h"

/* Fills in the memberships and members of a rank that has its kernels. */
void members_find(struct rank *rank, const struct rank_view *view, const tie_list *ties);
