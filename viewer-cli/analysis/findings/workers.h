/* Whether more of a loader's workers would repay their cost. */
#pragma once

#include "viewer-cli/analysis/measure/trial.h"
#include "viewer-cli/analysis/waits/parts.h"

/* What the thread still pays for each batch once the advice has given it its first workers. */
int64_t workers_batch_ns(const struct advice *advice, enum cause cause);

/* Where they would not, gives the parts that advise them other advice. */
void workers_weigh(const struct trial *trial, struct parts *parts);
