/* What a finding's parts and its advice gain. */
#pragma once

#include "viewer-cli/analysis/findings/finding.h"
#include "viewer-cli/analysis/measure/trial.h"

void advice_gains_add(struct trial *trial, struct finding *finding);
