#include "viewer-cli/model/crowding.h"

#include "base/number.h"

/* Choices. So many residents load the SMs evenly, and a block that takes at most this part of an SM
 * finds nearly all the room that they leave. */
enum {
    MANY_RESIDENTS = 24,
    SMALL_FRACTION = 8,
};

#define MOST_BLOCKS (1 << 20)

static void count_in(struct crowding *crowding, struct resident resident, int64_t sign)
{
    /* Only a launch whose limits are not known holds more than any GPU does. */
    int64_t blocks = sign * min64(resident.blocks, MOST_BLOCKS);
    crowding->residents += sign;
    crowding->blocks += blocks;
    for (enum limiter limiter = 0; limiter < LIMITER_COUNT; limiter++)
        crowding->taken[limiter] += blocks * resident.footprint->occupancy.taken[limiter];
}

void crowding_add(struct crowding *crowding, struct resident resident)
{
    const int32_t *taken = resident.footprint->occupancy.taken;
    int32_t config_bytes = resident.footprint->shared_config_bytes;
    count_in(crowding, resident, 1);
    for (enum limiter limiter = 0; limiter < LIMITER_COUNT; limiter++)
        crowding->most_taken[limiter] =
            (int32_t)max64(crowding->most_taken[limiter], taken[limiter]);
    if (config_bytes &&
        (!crowding->least_config_bytes || config_bytes < crowding->least_config_bytes))
        crowding->least_config_bytes = config_bytes;
}

void crowding_remove(struct crowding *crowding, struct resident resident)
{
    count_in(crowding, resident, -1);
}

static int64_t capacity_of(const struct crowding *crowding, const struct trace_device *device,
                           enum limiter limiter)
{
    int64_t capacity = limiter_capacity(&device->arch, limiter);
    return limiter == LIMITER_SHARED_MEMORY && crowding->least_config_bytes
               ? min64(capacity, crowding->least_config_bytes)
               : capacity;
}

/* Blocks are dealt in turn, so no SM holds more than its even share of them, rounded up. */
static bool surely_fits(const struct crowding *crowding, const struct trace_device *device,
                        const struct footprint *newcomer)
{
    int64_t held = divide_up(crowding->blocks, device->sms);
    int64_t wanted = divide_up(footprint_first_wave(newcomer), device->sms);
    for (enum limiter limiter = 0; limiter < LIMITER_COUNT; limiter++)
        if (held * crowding->most_taken[limiter] + wanted * newcomer->occupancy.taken[limiter] >
            capacity_of(crowding, device, limiter))
            return false;
    return true;
}

int64_t crowding_room(const struct crowding *crowding, const struct trace_device *device,
                      const struct footprint *newcomer)
{
    int64_t room = footprint_first_wave(newcomer);
    if (device->sms <= 0 || !newcomer->wave_blocks ||
        newcomer->wave_blocks != (int64_t)newcomer->occupancy.blocks_per_sm * device->sms)
        return -1;
    if (!crowding->blocks || surely_fits(crowding, device, newcomer))
        return room;
    if (crowding->residents < MANY_RESIDENTS || newcomer->is_cooperative)
        return -1;
    for (enum limiter limiter = 0; limiter < LIMITER_COUNT; limiter++) {
        int64_t need = newcomer->occupancy.taken[limiter];
        int64_t capacity = capacity_of(crowding, device, limiter);
        if (SMALL_FRACTION * need > capacity)
            return -1;
        int64_t free = max64(capacity * device->sms - crowding->taken[limiter], 0);
        room = room * need > free ? free / need : room;
    }
    return room;
}
