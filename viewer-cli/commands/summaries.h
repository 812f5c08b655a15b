/* The map of a job's analysis: a ktrace of its own for each file, here or on Dask's workers. */
#pragma once

#include "viewer-cli/commands/command.h"
#include "viewer-cli/job/summary.h"

/* Runs `ktrace COMMAND --summary`, with the invocation's options, on each file of the operands. A
 * file that fails gets a summary that says why. Returns an exit status, which is an error only if
 * no file gave a summary; the list is then empty. */
int summaries_gather(struct invocation *invocation, const char *command, summary_list *summaries);
