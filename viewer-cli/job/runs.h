/* Which of a folder's files are of the job's latest run. */
#pragma once

#include "viewer-cli/job/job.h"

/* Takes the others out of the job's files, as it does those that failed, and notes why. */
void runs_keep_latest(struct job *job);
