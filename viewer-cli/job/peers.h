/* Holds a rank against its peers: those that do the same work between the same collectives. */
#pragma once

#include "viewer-cli/job/job.h"

enum {
    PEER_GROUPS = 3,
    PEERS_IN_GROUP = 5,
};

struct peer {
    const struct rank *rank; /* NULL ends a list */
    int64_t offset;          /* from a kernel of the rank to the same of this one */
};

/* A few from each of a few groups, since all of one group may be as slow as the rank is. */
struct peers {
    struct peer of[PEER_GROUPS][PEERS_IN_GROUP];
};

/* Returns a new array by rank. */
struct peers *peers_find(const struct job *job);

/* The predecessors that a kernel would have if the rank took no longer than its peers do. One
 * without peers loses the idle time before it. A predecessor that would gain less than
 * `least_share` of its time stays. */
struct predecessors peers_predecessors(const struct peers *peers, const struct rank *rank,
                                       enum variant variant, uint32_t kernel, double least_share);

/* The index of the predecessor with the least slack. */
size_t predecessors_tightest(const struct predecessors *predecessors);

/* From the end of what a predecessor points to, to the kernel's recorded start. */
double rank_distance_ns(const struct rank *rank, uint32_t kernel, uint16_t back);
