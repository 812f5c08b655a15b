/* What each finding's fix gains at each of its call sites. */
#pragma once

#include "viewer-cli/analysis/findings/finding.h"
#include "viewer-cli/analysis/measure/trial.h"

/* Splits the findings from `first` on over their sites. The largest sites, up to `replays`, get a
 * replay of their own. */
void site_gains_add(const struct trial *trial, finding_list *findings, size_t first, int replays);
