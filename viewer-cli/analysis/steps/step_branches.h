/* Tells a branch that some rounds of a loop take from a loop around that one. Either has stacks
 * that are visited less often than the loop's own. Where a is the loop's first stack and b its
 * last:
 *
 *     a b  a x b  a b  a x b      a branch: x comes in the midst of a round
 *     a b  a b x  a b  a b        a branch: rounds lie before the first x and after the last
 *     a b  a b x  a b  a b x      either; a branch only if the rounds are no layers
 *     a x  a y  a z  a x  a y     no branch: a is a line that each round comes back to
 */
#pragma once

#include "viewer-cli/analysis/steps/step_visits.h"

struct loop_pair {
    const visit_list *visits;
    const uint32_t *counts;             /* of the visits, by frame */
    uint32_t rare_count, usual_count;   /* of the visits to each stack of either kind */
    uint32_t rare_marker, usual_marker; /* the first stack of either kind */
    bool share_function; /* the usual stacks lie in no deeper call than the rare ones */
    bool is_whole_run;
};

/* Whether the rare stacks are known to be in a branch of the usual ones' loop. */
bool step_branches_explain(const struct trace *trace, const struct loop_pair *pair);
