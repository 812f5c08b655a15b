/* Finds who meets whom. */
#pragma once

#include "viewer-cli/job/job.h"

/* Fills in the circles' members, and the circle of each membership. */
void circles_find(struct job *job);
