/* Holds a rank against its peers: those that do the same work between the same collectives. */
#pragma once

#include "viewer-cli/job/job.h"

enum {
    PEER_CIRCLES = 3,
    PEERS_IN_CIRCLE = 5,
};

struct peer {
    const struct rank *rank; /* NULL ends a list */
    int64_t offset;          /* from an arrival of the rank to the same of this one */
};

/* A few from each of a few circles, since all of one circle may be as slow as the rank is. */
struct peers {
    struct peer of[PEER_CIRCLES][PEERS_IN_CIRCLE];
};

/* Returns a new array by rank. */
struct peers *peers_find(const struct job *job);

/* The leads that an arrival would have if the rank took no longer than its peers do. One without
 * peers loses the idle time before it. A lead that would gain less than `least_share` of its time
 * stays. */
struct leads peers_leads(const struct peers *peers, const struct rank *rank, enum variant variant,
                         uint32_t arrival, double least_share);

/* The index of the lead with the least slack. */
size_t leads_tightest(const struct leads *leads);

/* From the end of what a lead points to, to the arrival's recorded start. */
double rank_distance_ns(const struct rank *rank, uint32_t arrival, uint16_t back);
