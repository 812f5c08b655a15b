/* How much kernels that run side by side slow each other. A trace does not say what bounds a
 * kernel, so this rests on the slowdowns that it shows, and elsewhere on the launch alone. */
#pragma once

#include "base/number.h"
#include "viewer-cli/model/room.h"

struct model;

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
    int64_t *solo_ns; /* by operation: its duration with the device to itself */
};

/* Returns a new array by shape. */
struct slowdown *slowdowns_measure(const struct model *model);

/* Needs the model's slowdowns. */
void contention_estimate(struct contention *contention, const struct model *model,
                         enum outlook outlook);
void contention_free(struct contention *contention);

/* The share of the device's throughput that so many blocks of a typical kernel use, from 0 to 1. */
static inline double contention_load(const struct footprint *footprint, int64_t blocks)
{
    return lesser(1, footprint->block_load * (double)blocks);
}

double contention_block_load(const struct trace_device *device, const struct footprint *footprint);

/* How many times longer a kernel takes beside the load of `others` than alone. */
double contention_factor(const struct slowdown *seen, enum outlook outlook, double own_load,
                         double others);
