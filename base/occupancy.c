#include "base/occupancy.h"

#include "base/number.h"

enum {
    REGISTER_UNIT = 256, /* a warp's registers come in multiples of this */
    LARGEST_NEED = 1 << 20,
    AMPLE = 1 << 24,
    FEWEST_BLOCK_SLOTS = 16, /* of any architecture */
};

const char *limiter_name(enum limiter limiter)
{
    static const char *const names[] = {"threads", "blocks", "registers", "shared-memory"};
    return names[limiter];
}

static int32_t or_ample(int32_t limit)
{
    return limit > 0 ? limit : AMPLE;
}

int32_t limiter_capacity(const struct arch *arch, enum limiter limiter)
{
    const int32_t capacity[] = {arch->max_threads, arch->max_blocks, arch->registers,
                                arch->shared_bytes};
    return or_ample(capacity[limiter]);
}

/* The register file is split among the SM's schedulers, and a warp lives in one part. */
static int64_t allowed_by_registers(const struct arch *arch, int64_t warps, int64_t warp_registers)
{
    if (!warp_registers)
        return INT32_MAX;
    /* GP100 has two parts, but refuses any block that its four-part siblings could not hold. */
    if (round_up(warps, 4) * warp_registers > or_ample(arch->block_registers))
        return 0;
    int64_t parts = arch->major == 6 && arch->minor == 0 ? 2 : 4;
    return or_ample(arch->registers) / parts / warp_registers * parts / warps;
}

static int64_t allowed_by_shared(const struct arch *arch, struct block_needs block, int64_t taken)
{
    if (!taken)
        return INT32_MAX;
    if (block.shared_bytes > or_ample(arch->block_shared_bytes))
        return 0;
    bool confined = block.carveout_bytes >= taken && block.carveout_bytes < arch->shared_bytes;
    return (confined ? block.carveout_bytes : or_ample(arch->shared_bytes)) / taken;
}

struct occupancy occupancy_compute(const struct arch *arch, struct block_needs block)
{
    struct occupancy result = {0};
    if (arch->max_threads <= 0 || block.threads <= 0)
        return result;

    int64_t warps = divide_up(min64(block.threads, BLOCK_MAX_THREADS + 1), WARP_THREADS);
    int64_t registers = clamp64(block.registers, 0, THREAD_MAX_REGISTERS + 1);
    int64_t warp_registers = round_up(registers * WARP_THREADS, REGISTER_UNIT);
    int64_t shared = round_up(clamp64(block.shared_bytes, 0, LARGEST_NEED) +
                                  clamp64(arch->reserved_shared_bytes, 0, LARGEST_NEED),
                              arch->major >= 8 ? 128 : 256);
    result.taken[LIMITER_THREADS] = (int32_t)(warps * WARP_THREADS);
    result.taken[LIMITER_BLOCKS] = 1;
    result.taken[LIMITER_REGISTERS] = (int32_t)(warps * warp_registers);
    result.taken[LIMITER_SHARED_MEMORY] = (int32_t)shared;

    if (block.threads <= BLOCK_MAX_THREADS)
        result.allowed[LIMITER_THREADS] = arch->max_threads / result.taken[LIMITER_THREADS];
    result.allowed[LIMITER_BLOCKS] = or_ample(arch->max_blocks);
    if (registers <= THREAD_MAX_REGISTERS)
        result.allowed[LIMITER_REGISTERS] =
            (int32_t)max64(0, allowed_by_registers(arch, warps, warp_registers));
    result.allowed[LIMITER_SHARED_MEMORY] =
        (int32_t)max64(0, allowed_by_shared(arch, block, shared));

    for (enum limiter limiter = 0; limiter < LIMITER_COUNT; limiter++)
        if (result.allowed[limiter] < result.allowed[result.limiter])
            result.limiter = limiter;
    result.blocks_per_sm = result.allowed[result.limiter];
    result.is_exact = result.blocks_per_sm && block.registers && arch->registers &&
                      arch->shared_bytes &&
                      (arch->max_blocks || result.blocks_per_sm <= FEWEST_BLOCK_SLOTS);
    result.fraction =
        (double)result.blocks_per_sm * result.taken[LIMITER_THREADS] / arch->max_threads;
    return result;
}
