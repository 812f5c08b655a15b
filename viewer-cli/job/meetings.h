/* Splits each collective into waiting and transfer. */
#pragma once

#include "viewer-cli/job/job.h"

/* Fills in the last member of each meeting, the state and earliness of each seat, and the job's
 * counts. */
void meetings_match(struct job *job);
