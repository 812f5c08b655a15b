/* How much kernels that run side by side slow each other. This rests on the slowdowns that the
 * trace shows, and elsewhere on their stalls or, without those, on their launches and buffers. */
#pragma once

#include "base/number.h"
#include "viewer-cli/model/room.h"

/* A choice: a smaller slowdown counts as noise. */
#define SLOWED 1.05

/* The share of the memory's peak that reads reach. It was measured on an H100 and an H200, on the
 * tuning sizes of bench/accuracy.py. */
#define REACHABLE 0.95

/* Choices. Above the first share of the bandwidth, a kernel cannot have used all of its buffers.
 * The second keeps a demand finite. */
#define IMPOSSIBLE_SHARE 1.5
#define MOST_UTILIZATION 0.97

enum outlook {
    OUTLOOK_LIKELY,
    OUTLOOK_BEST,
    OUTLOOK_WORST,
    OUTLOOK_COUNT,
};

/* What the trace shows of one op config. */
struct slowdown {
    int64_t alone_ns;     /* its usual duration alone; 0 if it never was, or if that varies */
    double factor;        /* how many times longer it took beside others; 0 if that was not seen */
    double sensitivity;   /* what each unit of their pressure added to that factor */
    double most_pressure; /* the heaviest that they put beside it */
};

struct contention {
    enum outlook outlook;
    int64_t *alone_ns; /* by operation: its duration with the device to itself */
};

void contention_free(struct contention *contention);

/* What some resident blocks ask of the GPU. 1 is all that it has. */
struct demand {
    double load; /* from the launch alone, and at most 1 for each kernel */
    double sms, memory;
    double blocks_per_sm;
    int guessed; /* kernels whose demand is a guess */
};

struct demand contention_demand(const struct footprint *footprint, int64_t blocks);

static inline void demand_add(struct demand *all, const struct demand *one)
{
    all->load += one->load;
    all->sms += one->sms;
    all->memory += one->memory;
    all->blocks_per_sm += one->blocks_per_sm;
    all->guessed += one->guessed;
}

/* The demand under which a resource is busy for this share of the time, which is below 1. */
double contention_demand_at(enum knee knee, double utilization);

/* How many times longer each request takes under a demand than with no queue. */
double contention_queueing(enum knee knee, double demand);

static inline void demand_remove(struct demand *all, const struct demand *one)
{
    demand_add(all, &(struct demand){.load = -one->load,
                                     .sms = -one->sms,
                                     .memory = -one->memory,
                                     .blocks_per_sm = -one->blocks_per_sm,
                                     .guessed = -one->guessed});
}

/* How many times longer a request takes than with no queue, on the SMs and in memory. */
struct queues {
    double sms, memory;
};

/* What a kernel is like with the GPU to itself. */
struct solo {
    struct queues queues; /* 0 until it is first needed */
    struct queues felt;   /* the shares of its time in which it feels them grow */
};

/* The kernels that run together. */
struct company {
    struct demand all;
    struct queues queues[KNEE_COUNT];
};

struct company contention_company(const struct demand *all);

/* Among many kernels, one more or fewer changes little for the others. Working their speeds out
 * anew for each would take time in proportion to the square of their number. */
bool contention_has_changed(const struct company *company, const struct demand *all, size_t count);

struct contender {
    const struct footprint *footprint;
    struct demand demand;
    struct solo solo;
};

/* About the share by which the others would slow a kernel that the trace never shows beside any. */
double contention_pressure(struct contender *own, const struct company *company);

/* How many times longer a kernel takes than alone. The company includes it. */
double contention_factor(const struct slowdown *seen, enum outlook outlook, struct contender *own,
                         const struct company *company);
