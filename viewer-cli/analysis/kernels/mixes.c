#include "viewer-cli/analysis/kernels/mixes.h"

#include "base/number.h"

#include <math.h>

enum {
    SM_PARTS = 4 /* each has its own registers, and a share of the warps */
};

struct pair {
    const struct arch *arch;
    struct footprint footprints[2];
};

/* Returns the resource that the mix overdraws, or LIMITER_COUNT. */
static enum limiter weigh(const struct pair *pair, struct mix *mix)
{
    int64_t part_registers = 0;
    int64_t config_bytes = pair->arch->shared_bytes;
    for (int side = 0; side < 2; side++) {
        const int32_t *taken = pair->footprints[side].occupancy.taken;
        for (enum limiter limiter = 0; limiter < LIMITER_COUNT; limiter++)
            mix->taken[limiter] += mix->blocks[side] * taken[limiter];
        int64_t warps = taken[LIMITER_THREADS] / WARP_THREADS;
        part_registers +=
            divide_up(mix->blocks[side] * warps, SM_PARTS) * (taken[LIMITER_REGISTERS] / warps);
        config_bytes = min64(config_bytes, pair->footprints[side].shared_config_bytes);
    }
    /* Whichever comes first sets the SM's configuration. Before Volta there is only one. */
    if (mix->taken[LIMITER_SHARED_MEMORY] > config_bytes && pair->arch->major >= 7)
        mix->carveout_percent =
            divide_up(100 * mix->taken[LIMITER_SHARED_MEMORY], pair->arch->shared_bytes);
    for (enum limiter limiter = 0; limiter < LIMITER_COUNT; limiter++) {
        int64_t needed =
            limiter == LIMITER_REGISTERS ? part_registers * SM_PARTS : mix->taken[limiter];
        if (needed > limiter_capacity(pair->arch, limiter))
            return limiter;
    }
    return LIMITER_COUNT;
}

static bool fits(const struct pair *pair, int64_t first, int64_t second)
{
    return weigh(pair, &(struct mix){.blocks = {first, second}}) == LIMITER_COUNT;
}

static double distance_from(const int64_t *ratio, const struct mix *mix)
{
    return fabs(log((double)(mix->blocks[0] * ratio[1]) / (double)(mix->blocks[1] * ratio[0])));
}

void mixes_analyse(struct mixes *mixes, const struct trace_device *device,
                   const struct trace_op_config *const op_configs[2], const int64_t ratio[2])
{
    struct pair pair = {&device->arch,
                        {footprint_of(device, op_configs[0]), footprint_of(device, op_configs[1])}};
    *mixes = (struct mixes){.lacking = weigh(&pair, &(struct mix){.blocks = {1, 1}})};
    for (int64_t first = 1; fits(&pair, first, 1); first++) {
        for (int64_t second = 1; fits(&pair, first, second); second++) {
            struct mix mix = {.blocks = {first, second}};
            weigh(&pair, &mix);
            if (!fits(&pair, first + 1, second) && !fits(&pair, first, second + 1))
                array_push(&mixes->fullest, mix);
            /* Of mixes in one ratio, the larger comes later. */
            if (ratio[0] && (!mixes->chosen.blocks[0] ||
                             distance_from(ratio, &mix) <= distance_from(ratio, &mixes->chosen)))
                mixes->chosen = mix;
        }
    }
    mixes->is_exact = mixes->chosen.blocks[0] * ratio[1] == mixes->chosen.blocks[1] * ratio[0];
}

void mixes_free(struct mixes *mixes)
{
    array_free(&mixes->fullest);
}
