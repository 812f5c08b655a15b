/* Finds which ranks take part in the same collectives. */
#pragma once

#include "viewer-cli/job/job.h"

/* Fills in the job's groups with their ranks, and the group of each membership. */
void comm_groups_find(struct job *job);
