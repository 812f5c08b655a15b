/* Sets the traces' clocks by the collectives, whose kernels end on all members at about one time.
 */
#pragma once

#include "viewer-cli/job/job.h"

/* Also fills in each membership's shift, and the groups' numbers of collectives. */
void clocks_align(struct job *job);
