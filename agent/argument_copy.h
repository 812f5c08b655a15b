/* A launch's grid and arguments, copied out of the program's memory. */
#pragma once

#include <stdint.h>

enum {
    ARGUMENT_WORDS = 512, /* the most that a kernel could take before CUDA 12.1 */
};

struct argument_copy {
    uint32_t grid[3], block[3];
    uint32_t size;
    uint32_t last_offset; /* of its last parameter */
    /* As the kernel gets them, with zeros between them and up to the end of the last word. */
    uint64_t words[ARGUMENT_WORDS];
};

static inline uint32_t argument_words(const struct argument_copy *copy)
{
    return (uint32_t)((copy->size + sizeof *copy->words - 1) / sizeof *copy->words);
}
