#include "viewer-cli/model/contention.h"

#include <stdlib.h>

/* By how much a measured sensitivity may be off beside other kernels, and how far beyond the
 * measured load it still holds. This and the next two were chosen on the tuning sizes of
 * bench/accuracy.py, on an H100. */
#define SEEN_MARGIN 1.2

/* At worst, the load is this many times the typical one, and kernels that evict each other from the
 * caches take this much longer than they would in turn. */
#define WORST_LOAD 1.5
#define THRASHING 1.1

/* The share that a kernel feels of the load of one with the other bound. They were measured on one
 * pair on an H200, each of which filled half of every SM. */
static const double across_bounds[BOUND_COUNT] = {[BOUND_BY_SMS] = 0.07, [BOUND_BY_MEMORY] = 0.55};

double contention_others(const struct pool_load *all, const struct footprint *own, double own_load)
{
    double others = -own_load;
    for (enum bound bound = 0; bound < BOUND_COUNT; bound++)
        others += all->by_bound[bound] *
                  (bound && own->bound && bound != own->bound ? across_bounds[own->bound] : 1);
    return others;
}

static double unseen_factor(enum outlook outlook, double own_load, double others)
{
    if (outlook != OUTLOOK_WORST)
        return outlook == OUTLOOK_BEST ? 1 : greater(1, own_load + others);
    /* Memory gets slower with each request in flight, long before its bandwidth is used up. */
    double in_turns = 1 + THRASHING * others / own_load;
    return lesser(in_turns, 1 + WORST_LOAD * others);
}

double contention_factor(const struct slowdown *seen, enum outlook outlook, double own_load,
                         double others)
{
    static const double margins[OUTLOOK_COUNT] = {1, 1 / SEEN_MARGIN, SEEN_MARGIN};
    if (own_load <= 0 || others <= 0)
        return 1;
    if (seen->factor <= 0)
        return unseen_factor(outlook, own_load, others);
    double known_load = SEEN_MARGIN * seen->most_load;
    double sensitivity = seen->sensitivity * margins[outlook];
    if (outlook == OUTLOOK_BEST || others <= known_load)
        return 1 + sensitivity * lesser(others, known_load);
    /* A slowdown measured beside a small kernel does not predict the slowdown beside a large one.
     * One measured beside a large kernel does. */
    bool was_heavy = unseen_factor(OUTLOOK_LIKELY, own_load, seen->most_load) >= SLOWED;
    double unseen = unseen_factor(outlook, own_load, others);
    return greater(1 + sensitivity * others, was_heavy && outlook == OUTLOOK_LIKELY ? 1 : unseen);
}

void contention_free(struct contention *contention)
{
    free(contention->alone_ns);
}
