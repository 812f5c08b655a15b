/* The room beside many residents, from their sums. room_for takes time for each of them. */
#pragma once

#include "viewer-cli/model/room.h"

/* A zeroed one is empty. */
struct crowding {
    int64_t residents, blocks;
    int64_t taken[LIMITER_COUNT];
    /* These still count the residents that have left. */
    int32_t most_taken[LIMITER_COUNT]; /* by any block */
    int32_t least_config_bytes;        /* 0 for none */
};

void crowding_add(struct crowding *crowding, struct resident resident);
void crowding_remove(struct crowding *crowding, struct resident resident);

/* The blocks of its first wave that fit, or -1 if only room_for can tell. It is exact, but for
 * small blocks among a great many kernels that nearly fill the GPU. */
int64_t crowding_room(const struct crowding *crowding, const struct trace_device *device,
                      const struct footprint *newcomer);
