/* Chooses each finding's fix, and replays it and the finding's parts. */
#pragma once

#include "viewer-cli/analysis/findings/finding.h"
#include "viewer-cli/analysis/measure/trial.h"

/* For the findings from `first` on, whose sites and needed waits must be known. */
void fix_gains_add(struct trial *trial, finding_list *findings, size_t first, bool has_micro_steps);
