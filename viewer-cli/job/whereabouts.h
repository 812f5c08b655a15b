/* Where a rank was when its recording ended. */
#pragma once

#include "viewer-cli/job/rank_view.h"

/* Fills in the whereabouts, `ended_ns` and `is_blocked`. */
void whereabouts_find(struct rank *rank, const struct rank_view *view);
