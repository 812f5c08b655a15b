/* One of the driver's readings, beside what the program is known to have held then. */
#pragma once

#include "viewer-cli/analysis/memory/ledger.h"

/* On one GPU, by all the processes. */
struct held {
    int64_t owned_bytes[OWNER_COUNT];
    int64_t pool_bytes;                        /* of those */
    int64_t reserve_bytes[RESERVE_KIND_COUNT]; /* as the agents last gave them */
    bool has_used_pools, knows_pools;
};

struct snapshot {
    struct memory_reading reading; /* its total is 0 if there is none */
    int64_t owned_bytes[OWNER_COUNT];
    int64_t reserve_bytes[RESERVE_KIND_COUNT]; /* less the allocations that lie in them */
    bool lacks_pools; /* pools were in use, and what they had reserved is not known */
};

/* Returns false if the reading has no room for the allocations. Otherwise it has room for all that
 * the snapshot names. */
bool snapshot_take(struct snapshot *snapshot, const struct memory_reading *reading,
                   const struct held *held);

bool snapshot_is_fuller(const struct snapshot *snapshot, const struct snapshot *other);
