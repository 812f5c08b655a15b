#include "viewer-cli/analysis/kernels/fit.h"

#include "base/number.h"

#include <inttypes.h>

enum {
    LEAST_REGISTERS = 16, /* a launch never gets fewer */
};

static bool check_dimensions(const char *what, const int64_t *sizes, const int64_t *limits,
                             struct error *error)
{
    for (int axis = 0; axis < 3; axis++)
        if (sizes[axis] > limits[axis])
            return fail(error, "a %s's %c dimension is at most %" PRId64 ", not %" PRId64, what,
                        "xyz"[axis], limits[axis], sizes[axis]);
    return true;
}

static bool check_limits(const struct arch *arch, struct block_needs needs, struct error *error)
{
    if (needs.threads > BLOCK_MAX_THREADS)
        return fail(error, "a block has at most %d threads, not %" PRId64, BLOCK_MAX_THREADS,
                    needs.threads);
    if (needs.registers > THREAD_MAX_REGISTERS)
        return fail(error, "a thread has at most %d registers, not %" PRId64, THREAD_MAX_REGISTERS,
                    needs.registers);
    if (needs.shared_bytes > arch->block_shared_bytes)
        return fail(error, "a block on sm_%d%d has at most %d bytes of shared memory, not %" PRId64,
                    arch->major, arch->minor, arch->block_shared_bytes, needs.shared_bytes);
    int64_t asked = needs.registers;
    while (needs.registers && !occupancy_compute(arch, needs).allowed[LIMITER_REGISTERS])
        needs.registers--;
    return needs.registers == asked ||
           fail(error,
                "a block on sm_%d%d has at most %d registers, which allows %" PRId64
                " threads %" PRId64 " each, not %" PRId64,
                arch->major, arch->minor, arch->block_registers, needs.threads, needs.registers,
                asked);
}

/* Tries one value of one knob, and keeps it if it is the first that helps. */
static void try_step(struct fit *fit, enum knob knob, const struct arch *arch,
                     struct block_needs needs, int64_t value)
{
    int64_t *fields[KNOB_COUNT] = {&needs.registers, &needs.shared_bytes, &needs.threads};
    if (fit->steps[knob].helps)
        return;
    *fields[knob] = value;
    struct occupancy occupancy = occupancy_compute(arch, needs);
    if (occupancy.fraction > fit->occupancy.fraction)
        fit->steps[knob] = (struct fit_step){.helps = true, .value = value, .occupancy = occupancy};
}

static void find_steps(struct fit *fit, const struct arch *arch, struct block_needs needs)
{
    for (int64_t registers = needs.registers - 1; registers >= LEAST_REGISTERS; registers--)
        try_step(fit, KNOB_REGISTERS, arch, needs, registers);
    for (int64_t bytes = needs.shared_bytes - 1; bytes >= 0; bytes--)
        try_step(fit, KNOB_SHARED_MEMORY, arch, needs, bytes);
    int64_t threads = round_up(needs.threads, WARP_THREADS);
    for (int64_t distance = WARP_THREADS; distance < BLOCK_MAX_THREADS; distance += WARP_THREADS) {
        try_step(fit, KNOB_BLOCK_SIZE, arch, needs, threads - distance);
        try_step(fit, KNOB_BLOCK_SIZE, arch, needs, threads + distance);
    }
}

/* `field` points into `needs`, and is put back. */
static int64_t most_for_free(const struct arch *arch, struct block_needs *needs, int64_t *field)
{
    int64_t given = *field;
    int32_t blocks = occupancy_compute(arch, *needs).blocks_per_sm;
    do
        ++*field;
    while (*field <= arch->shared_bytes && occupancy_compute(arch, *needs).blocks_per_sm == blocks);
    int64_t most = *field - 1;
    *field = given;
    return most;
}

bool fit_analyse(struct fit *fit, const struct launch *launch, struct error *error)
{
    static const int64_t block_limits[] = {INT16_MAX, INT16_MAX, 64};
    static const int64_t grid_limits[] = {INT32_MAX, UINT16_MAX, UINT16_MAX};
    const struct arch *arch = &launch->arch;
    if (launch->block[0] > block_limits[0] || launch->block[1] > block_limits[1])
        return fail(error, "a block has at most %d threads", BLOCK_MAX_THREADS);
    if (!check_dimensions("block", launch->block, block_limits, error) ||
        !check_dimensions("grid", launch->grid, grid_limits, error))
        return false;
    struct block_needs needs = {.threads = launch->block[0] * launch->block[1] * launch->block[2],
                                .registers = launch->registers,
                                .shared_bytes = launch->shared_bytes,
                                .carveout_bytes = launch->carveout_bytes};
    if (!check_limits(arch, needs, error))
        return false;
    *fit = (struct fit){.occupancy = occupancy_compute(arch, needs),
                        .blocks = launch->grid[0] * launch->grid[1] * launch->grid[2]};
    if (!fit->occupancy.blocks_per_sm)
        return fail(error, "no SM has the %s for one block", limiter_name(fit->occupancy.limiter));
    fit->wave_blocks = fit->occupancy.blocks_per_sm * launch->sms;
    find_steps(fit, arch, needs);
    fit->free_registers = most_for_free(arch, &needs, &needs.registers);
    fit->free_shared_bytes = most_for_free(arch, &needs, &needs.shared_bytes);
    return true;
}
