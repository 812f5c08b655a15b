/* What one launch computes, and the arithmetic that the sources of that share. */
#pragma once

#include "base/detail.h"
#include "schema/record.h"

#include <stdbool.h>
#include <stddef.h>

struct work {
    struct record_work sizes; /* its number is 0 */
    char detail[88];          /* zeros after its end, so that works compare as bytes */
};

/* Gives 0, which stands for unknown, if the product is too large to be true. */
uint64_t work_multiply(const uint64_t *factors, size_t count);

#define WORK_PRODUCT(...)                          \
    work_multiply((const uint64_t[]){__VA_ARGS__}, \
                  sizeof((const uint64_t[]){__VA_ARGS__}) / sizeof(uint64_t))

/* 0 for an unknown type. */
unsigned work_bits_of(enum number_type type);

/* The share of one of a call's kernels, which has `blocks` of their `all_blocks`. */
struct work work_share(const struct work *whole, uint64_t blocks, uint64_t all_blocks,
                       unsigned kernels);

uint64_t work_hash(uint64_t hash, const void *bytes, size_t size);
