/* Occupancy against the toolkit's own calculator. */
#include "base/array.h"
#include "base/occupancy.h"
#include "tests/unit/testing.h"

#include <string.h>

#include <cuda_occupancy.h>

static cudaOccResult ask_toolkit(const struct arch *arch, struct block_needs block)
{
    cudaOccDeviceProp device = {.computeMajor = arch->major,
                                .computeMinor = arch->minor,
                                .maxThreadsPerBlock = BLOCK_MAX_THREADS,
                                .maxThreadsPerMultiprocessor = arch->max_threads,
                                .regsPerBlock = arch->block_registers,
                                .regsPerMultiprocessor = arch->registers,
                                .warpSize = WARP_THREADS,
                                .sharedMemPerBlock = (size_t)48 * KIB,
                                .sharedMemPerMultiprocessor = (size_t)arch->shared_bytes,
                                .numSms = 1,
                                .sharedMemPerBlockOptin = (size_t)arch->block_shared_bytes,
                                .reservedSharedMemPerBlock = (size_t)arch->reserved_shared_bytes};
    cudaOccFuncAttributes function = {.maxThreadsPerBlock = BLOCK_MAX_THREADS,
                                      .numRegs = (int)block.registers,
                                      .shmemLimitConfig = FUNC_SHMEM_LIMIT_OPTIN,
                                      .maxDynamicSharedSizeBytes = device.sharedMemPerBlockOptin};
    cudaOccDeviceState state = {CACHE_PREFER_NONE, SHAREDMEM_CARVEOUT_DEFAULT};
    cudaOccResult result = {0};
    assert_int_equal(cudaOccMaxActiveBlocksPerMultiprocessor(&result, &device, &function, &state,
                                                             (int)block.threads,
                                                             (size_t)block.shared_bytes),
                     CUDA_OCC_SUCCESS);
    return result;
}

static void compare(const struct arch *arch, struct block_needs block)
{
    static const unsigned factors[LIMITER_COUNT] = {OCC_LIMIT_WARPS, OCC_LIMIT_BLOCKS,
                                                    OCC_LIMIT_REGISTERS, OCC_LIMIT_SHARED_MEMORY};
    struct occupancy ours = occupancy_compute(arch, block);
    cudaOccResult theirs = ask_toolkit(arch, block);
    if (ours.blocks_per_sm != theirs.activeBlocksPerMultiprocessor ||
        !(theirs.limitingFactors & factors[ours.limiter]))
        fail_msg("sm_%d%d, %d threads, %d registers, %d bytes: %d blocks by %s, not %d",
                 arch->major, arch->minor, (int)block.threads, (int)block.registers,
                 (int)block.shared_bytes, ours.blocks_per_sm, limiter_name(ours.limiter),
                 theirs.activeBlocksPerMultiprocessor);
}

static void sweep(const struct arch *arch)
{
    static const int64_t shared_sizes[] = {0, 1, 4000, 12288, 32769, 49152};
    for (int64_t threads = 1; threads <= BLOCK_MAX_THREADS; threads += threads % 32 ? 31 : 1)
        for (int64_t registers = 1; registers <= THREAD_MAX_REGISTERS; registers++)
            for (size_t i = 0; i < COUNT_OF(shared_sizes); i++)
                compare(arch, (struct block_needs){.threads = threads,
                                                   .registers = registers,
                                                   .shared_bytes = shared_sizes[i]});
    for (int64_t bytes = 0; bytes <= arch->shared_bytes + KIB; bytes += bytes % 64 ? 63 : 1)
        compare(arch, (struct block_needs){.threads = 32, .registers = 16, .shared_bytes = bytes});
}

TEST(every_architecture_agrees)
{
    size_t count;
    const struct arch *archs = arch_all(&count);
    /* Before CUDA 12.9 the calculator does not know all of Blackwell. */
    for (size_t i = 0; i < count; i++)
        if (archs[i].major < 10 || TOOLKIT_MAJOR >= 13)
            sweep(&archs[i]);
    assert_non_null(arch_find(5, 0));
    assert_non_null(arch_find(12, 0));
}
