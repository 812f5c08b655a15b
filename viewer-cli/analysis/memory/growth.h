/* Whether a program keeps more memory with every step.
 *
 * The steady steps are cut into stretches, and the least that is allocated in each is its floor.
 * Memory grows if each floor is above the one before:
 *
 *     grows    10 12 14 16 18
 *     does not 10 10 18 18 18   a cache that filled once
 *     does not 10 16 18 18 18   one that settles
 */
#pragma once

#include "viewer-cli/analysis/memory/levels.h"
#include "viewer-cli/analysis/steps/steps.h"

struct growth {
    double steps;           /* from the first stretch to the last; 0 if there are too few to tell */
    int64_t step_bytes;     /* 0 if it does not grow */
    int64_t grown_bytes;    /* in those steps */
    bool has_larger_blocks; /* in the later half of those steps than in the earlier */
    holding_list lines;     /* that hold those bytes */
};

/* Sets the times of the stretches, before the levels are followed. */
struct growth growth_plan(struct ledger *ledger, const struct steps *steps, struct level *level);

void growth_measure(struct growth *growth, struct ledger *ledger, uint32_t device,
                    const struct level *level);

/* The step that the host was issuing at that time, from 1; 0 if it was in none, or if that is not
 * known. */
int64_t growth_step_at(struct ledger *ledger, const struct steps *steps, int64_t at_ns);
