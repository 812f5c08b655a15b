/* Rare calls of a model in a program that trains. An evaluation tests what training has learnt, so
 * it follows the updates. A rollout makes the data to train on, so it leads them:
 *
 *     act act act   update update   act act act   update update
 */
#pragma once

#include "viewer-cli/analysis/steps/step_visits.h"

struct rollouts {
    uint32_t call;             /* the stack of the call that launches the most, or NONE */
    ARRAY(uint32_t) first_ops; /* of each run of such calls. Free it */
    int64_t time_ns;           /* of them all, were each like the usual one */
    bool lead;                 /* otherwise they evaluate */
};

/* Only calls that come back between the visits to `backward` count, and only if most backward
 * passes have none before them, and none follows one directly. */
struct rollouts step_rollouts_find(const struct trace *trace, const visit_list *visits,
                                   uint32_t backward);
