/* How much kernels that run side by side slow each other. This rests on the slowdowns that the
 * trace shows, and elsewhere on the launch and the size of its buffers. */
#pragma once

#include "base/number.h"
#include "viewer-cli/model/room.h"

/* A choice: a smaller slowdown counts as noise. */
#define SLOWED 1.05

enum outlook {
    OUTLOOK_LIKELY,
    OUTLOOK_BEST,
    OUTLOOK_WORST,
    OUTLOOK_COUNT,
};

/* What the trace shows of one launch shape. */
struct slowdown {
    int64_t alone_ns;   /* its usual duration alone; 0 if it never was, or if that varies */
    double factor;      /* how many times longer it took beside others; 0 if that was not seen */
    double sensitivity; /* what each unit of their load added to that factor */
    double most_load;   /* the heaviest that they put beside it */
};

struct contention {
    enum outlook outlook;
    int64_t *alone_ns; /* by operation: its duration with the device to itself */
};

void contention_free(struct contention *contention);

/* The share of the device's throughput that so many blocks of a typical kernel use, from 0 to 1. */
static inline double contention_load(const struct footprint *footprint, int64_t blocks)
{
    return lesser(1, footprint->block_load * (double)blocks);
}

/* The loads of all the kernels on some SMs, by what bounds each. */
struct pool_load {
    double by_bound[BOUND_COUNT];
};

/* The load that one of those kernels feels from the others. */
double contention_others(const struct pool_load *all, const struct footprint *own, double own_load);

/* How many times longer a kernel takes beside the load of `others` than alone. */
double contention_factor(const struct slowdown *seen, enum outlook outlook, double own_load,
                         double others);
