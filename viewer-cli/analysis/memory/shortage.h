/* Whether a program ended for lack of a GPU's memory, and why. One that was refused memory and went
 * on has not. */
#pragma once

#include "viewer-cli/analysis/memory/memory_use.h"

enum shortage_cause {
    SHORTAGE_UNKNOWN,
    SHORTAGE_SIZE,
    SHORTAGE_GROWTH,
    SHORTAGE_FRAGMENTATION,
    SHORTAGE_NEIGHBOUR,
};

struct shortage {
    /* The trace does not say how the process ended, but its last calls are those with which PyTorch
     * gives up. */
    bool is_suspected;
    struct refusal refusal; /* with all that is known of it, from the driver and the framework */
    struct holding line;    /* of the request */
    enum shortage_cause cause;
    int64_t total_bytes;                /* 0 if not known */
    int64_t held_bytes;                 /* in allocations on that GPU, at that time */
    int64_t other_bytes;                /* of other processes; negative if not known */
    holding_list lines;                 /* that hold the former */
    const struct device_memory *memory; /* up to that time; or NULL */
    struct memory_use use;
};

/* Returns NULL if no process did, or if the trace cannot be read. Of several, it is the first. */
struct shortage *shortage_find(sqlite3 *database);

/* Takes NULL too. */
void shortage_free(struct shortage *shortage);
