/* Whether more of a loader's workers would repay their cost. */
#pragma once

#include "viewer-cli/analysis/measure/trial.h"
#include "viewer-cli/analysis/waits/parts.h"

/* Where they would not, gives the parts that advise them other advice. */
void workers_weigh(const struct trial *trial, struct parts *parts);
