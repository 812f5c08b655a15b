/* What one streaming multiprocessor (SM) of each GPU architecture can hold. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    WARP_THREADS = 32,
    BLOCK_MAX_THREADS = 1024,
    THREAD_MAX_REGISTERS = 255,
    KIB = 1024,
};

struct arch {
    int32_t major, minor; /* compute capability */
    int32_t max_threads;
    int32_t max_blocks;
    int32_t registers;
    int32_t block_registers; /* the most that one block may take */
    int32_t shared_bytes;
    int32_t block_shared_bytes;    /* the most that one block may ask for */
    int32_t reserved_shared_bytes; /* taken by the driver for each block */
};

/* An imported one may lack limits, which are then 0. */
static inline bool arch_is_whole(const struct arch *arch)
{
    return arch->max_threads && arch->max_blocks && arch->registers && arch->shared_bytes;
}

/* Returns the limits of a compute capability, or NULL for one that is not known. */
const struct arch *arch_find(int major, int minor);

/* Returns all known architectures, oldest first. */
const struct arch *arch_all(size_t *count);
