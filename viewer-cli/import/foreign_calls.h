/* Makes another tool's calls look like the agent's. */
#pragma once

#include "viewer-cli/import/foreign.h"

/* CUPTI numbers every call, traced or not. Large jumps all along mean that most were thrown away.
 */
bool foreign_calls_look_sampled(struct foreign *foreign);

/* Folds each call into the one that it was made in, and each polling loop into one call. Gives each
 * overhead without a thread that of the call around it, and marks the operations of graphs. */
void foreign_calls_tidy(struct foreign *foreign);

/* Visits the calls in order of start, each with what is known of its target. */
void foreign_calls_visit(struct foreign *foreign,
                         void (*visit)(void *context, const struct foreign_call *call,
                                       struct foreign_target target),
                         void *context);
