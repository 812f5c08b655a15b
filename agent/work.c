#include "agent/work.h"

#include "agent/seen.h"

#include <string.h>

#define LARGEST_PRODUCT (UINT64_C(1) << 60) /* a few of them can still be added up */

uint64_t work_multiply(const uint64_t *factors, size_t count)
{
    uint64_t product = 1;
    for (size_t i = 0; i < count; i++)
        if (__builtin_mul_overflow(product, factors[i], &product))
            return 0;
    return product <= LARGEST_PRODUCT ? product : 0;
}

unsigned work_bits_of(enum number_type type)
{
    static const uint8_t bits[NUMBER_TYPE_COUNT] = {
        [NUMBER_FP64] = 64, [NUMBER_FP32] = 32, [NUMBER_TF32] = 32, [NUMBER_FP16] = 16,
        [NUMBER_BF16] = 16, [NUMBER_FP8] = 8,   [NUMBER_FP4] = 4,   [NUMBER_INT8] = 8};
    return type < NUMBER_TYPE_COUNT ? bits[type] : 0;
}

struct work work_share(const struct work *whole, uint64_t blocks, uint64_t all_blocks,
                       unsigned kernels)
{
    struct work share = *whole;
    if (kernels == 1)
        return share;
    double fraction = all_blocks ? (double)blocks / (double)all_blocks : 0;
    share.sizes.flops = (uint64_t)(fraction * (double)whole->sizes.flops);
    share.sizes.bytes = (uint64_t)(fraction * (double)whole->sizes.bytes);
    detail_add(&share, "one of %u kernels", kernels);
    return share;
}

uint64_t work_hash(uint64_t hash, const void *bytes, size_t size)
{
    const char *from = bytes;
    uint64_t word;
    for (; size >= sizeof word; size -= sizeof word, from += sizeof word) {
        memcpy(&word, from, sizeof word);
        hash = seen_mix(hash, word);
    }
    word = 0;
    memcpy(&word, from, size);
    return seen_mix(hash, word);
}
