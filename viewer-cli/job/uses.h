/* What a rank spent its time on outside collectives. */
#pragma once

#include "viewer-cli/job/rank_view.h"

/* Fills in the rank's uses, its busy and idle time, and the idle time of each kernel. */
void uses_find(struct rank *rank, const struct rank_view *view);
