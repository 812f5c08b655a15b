/* Splits each collective into waiting and transfer. */
#pragma once

#include "viewer-cli/job/job.h"

/* Fills in the last rank of each collective, each member's `state` and `early_ns`, and the job's
 * counts. */
void matching_run(struct job *job);
