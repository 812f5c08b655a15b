#include "viewer-cli/model/room.h"

#include "base/number.h"

#define NEARLY_A_WAVE 0.9

struct block_needs block_needs_of(const struct trace_shape *shape)
{
    return (struct block_needs){
        .threads = shape->threads,
        .registers = shape->registers,
        .shared_bytes = shape->static_shared_bytes + shape->dynamic_shared_bytes,
        .carveout_bytes = shape->carveout_requested ? shape->shared_config_bytes : 0,
    };
}

struct footprint footprint_of(const struct trace_device *device, const struct trace_shape *shape)
{
    struct footprint footprint = {occupancy_compute(&device->arch, block_needs_of(shape)),
                                  max64(shape->blocks, 1),
                                  .shared_config_bytes = (int32_t)shape->shared_config_bytes};
    footprint.wave_blocks = (int64_t)footprint.occupancy.blocks_per_sm * device->sms;
    /* A cluster must lie within one group of SMs, which leaves some of them out. */
    if (shape->cluster_blocks && shape->most_clusters)
        footprint.wave_blocks =
            min64(footprint.wave_blocks, shape->cluster_blocks * shape->most_clusters);
    footprint.is_cooperative = shape->is_cooperative;
    return footprint;
}

struct footprint footprint_without(const struct trace_device *device, struct footprint footprint,
                                   enum limiter limiter)
{
    struct occupancy *occupancy = &footprint.occupancy;
    occupancy->taken[limiter] = 0;
    occupancy->allowed[limiter] = INT32_MAX;
    for (enum limiter other = 0; other < LIMITER_COUNT; other++)
        if (occupancy->allowed[other] < occupancy->allowed[occupancy->limiter])
            occupancy->limiter = other;
    occupancy->blocks_per_sm = occupancy->allowed[occupancy->limiter];
    footprint.wave_blocks = (int64_t)occupancy->blocks_per_sm * device->sms;
    if (limiter == LIMITER_SHARED_MEMORY)
        footprint.shared_config_bytes = 0;
    return footprint;
}

int64_t footprint_waves(const struct footprint *footprint)
{
    return footprint->wave_blocks ? divide_up(footprint->blocks, footprint->wave_blocks) : 1;
}

bool footprint_fills_gpu(const struct footprint *footprint)
{
    return footprint->wave_blocks &&
           (double)footprint->blocks >= NEARLY_A_WAVE * (double)footprint->wave_blocks;
}

int64_t footprint_first_wave(const struct footprint *footprint)
{
    return footprint->wave_blocks ? min64(footprint->blocks, footprint->wave_blocks)
                                  : footprint->blocks;
}

int64_t footprint_last_wave(const struct footprint *footprint)
{
    return footprint->blocks - (footprint_waves(footprint) - 1) * footprint->wave_blocks;
}

struct sm_load {
    int64_t taken[LIMITER_COUNT];
    int64_t config_bytes; /* set by the oldest resident; 0 for no restriction */
    bool is_occupied;
    int64_t next_sm; /* the first SM whose load differs */
};

/* Each resident has its even share on every SM, and its remainder on the SMs that follow those of
 * the resident before it. */
static struct sm_load load_on(int64_t sm, int64_t sms, const struct resident *residents,
                              size_t count)
{
    struct sm_load load = {.next_sm = sms};
    int64_t first = 0;
    for (size_t i = 0; i < count; i++) {
        const struct footprint *footprint = residents[i].footprint;
        int64_t remainder = residents[i].blocks % sms;
        int64_t blocks = residents[i].blocks / sms + ((sm - first + sms) % sms < remainder);
        first = (first + remainder) % sms;
        if (first > sm)
            load.next_sm = min64(load.next_sm, first);
        if (!blocks || !footprint->wave_blocks)
            continue;
        for (enum limiter limiter = 0; limiter < LIMITER_COUNT; limiter++)
            load.taken[limiter] += blocks * footprint->occupancy.taken[limiter];
        if (!load.is_occupied)
            load.config_bytes = footprint->shared_config_bytes;
        load.is_occupied = true;
    }
    return load;
}

static int64_t fits_in(int64_t free, int32_t need)
{
    return need ? max64(free, 0) / need : INT32_MAX;
}

static bool each_block_gets_an_sm(int64_t sms, int64_t blocks, const struct resident *residents,
                                  size_t count)
{
    for (size_t i = 0; i < count && blocks <= sms; i++)
        blocks += residents[i].blocks;
    return blocks <= sms;
}

struct room room_for(const struct trace_device *device, const struct footprint *newcomer,
                     const struct resident *residents, size_t count)
{
    int64_t wanted = footprint_first_wave(newcomer);
    if (!count || !newcomer->wave_blocks || device->sms <= 0 ||
        each_block_gets_an_sm(device->sms, wanted, residents, count))
        return (struct room){wanted, wanted};

    struct room room = {0};
    int64_t sms_lacking[LIMITER_COUNT] = {0};
    const int32_t *needs = newcomer->occupancy.taken;
    for (int64_t sm = 0; sm < device->sms && room.blocks < wanted;) {
        struct sm_load load = load_on(sm, device->sms, residents, count);
        int64_t alike = load.next_sm - sm;
        int64_t fit = newcomer->occupancy.blocks_per_sm;
        for (enum limiter limiter = 0; limiter < LIMITER_COUNT; limiter++) {
            int64_t free = limiter_capacity(&device->arch, limiter) - load.taken[limiter];
            int64_t allowed = fits_in(free, needs[limiter]);
            sms_lacking[limiter] += allowed ? 0 : alike;
            fit = min64(fit, allowed);
        }
        room.blocks_reconfigured += fit * alike;
        if (load.config_bytes)
            fit = min64(fit, fits_in(load.config_bytes - load.taken[LIMITER_SHARED_MEMORY],
                                     needs[LIMITER_SHARED_MEMORY]));
        room.blocks += fit * alike;
        sm = load.next_sm;
    }
    for (enum limiter limiter = 0; limiter < LIMITER_COUNT; limiter++)
        if (sms_lacking[limiter] > sms_lacking[room.limiter])
            room.limiter = limiter;
    int64_t least = newcomer->is_cooperative ? wanted : 0;
    room.blocks = room.blocks < least ? 0 : min64(room.blocks, wanted);
    room.blocks_reconfigured =
        room.blocks_reconfigured < least ? 0 : min64(room.blocks_reconfigured, wanted);
    return room;
}
