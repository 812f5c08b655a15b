/* Puts the summaries of a job's traces together. */
#pragma once

#include "viewer-cli/job/job.h"

/* Takes the summaries over. Those that failed, or are of an earlier run, are left out with a note.
 */
void job_build(struct job *job, summary_list *files);
void job_free(struct job *job);
