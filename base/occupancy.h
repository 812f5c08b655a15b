/* Theoretical occupancy: how many blocks of a launch fit on one SM, and what stops the next. */
#pragma once

#include "base/arch.h"

#include <stdbool.h>

/* In the order in which ties resolve. */
enum limiter {
    LIMITER_THREADS,
    LIMITER_BLOCKS,
    LIMITER_REGISTERS,
    LIMITER_SHARED_MEMORY,
    LIMITER_COUNT,
};

struct block_needs {
    int64_t threads;
    int64_t registers;    /* for each thread */
    int64_t shared_bytes; /* static and dynamic */
    /* The shared memory that the program confined each SM to, or 0 if it left that to CUDA. */
    int64_t carveout_bytes;
};

struct occupancy {
    int32_t blocks_per_sm; /* 0 if the launch is impossible or the limits are unknown */
    double fraction;       /* resident warps over the most that an SM holds */
    enum limiter limiter;
    bool is_exact;                  /* no limit or count that is unknown could make it lower */
    int32_t allowed[LIMITER_COUNT]; /* the blocks that each resource alone would allow */
    int32_t taken[LIMITER_COUNT];   /* what one block takes of each, after rounding */
};

struct occupancy occupancy_compute(const struct arch *arch, struct block_needs block);

/* How much of a resource one SM has, in the unit of `taken`; ample where that is unknown. */
int32_t limiter_capacity(const struct arch *arch, enum limiter limiter);

const char *limiter_name(enum limiter limiter);
