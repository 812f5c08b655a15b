/* The work of fused attention, whichever library runs it. */
#pragma once

#include "agent/work.h"

#define ATTENTION_UNLIMITED INT32_MAX

/* Query i attends to the keys from i + diagonal - left to i + diagonal + right. It has no padding,
 * so that it can be hashed. */
struct attention {
    int32_t batch, heads, key_heads;
    int32_t queries, keys;
    int32_t key_size, value_size;
    int32_t diagonal, left, right;
    uint16_t type;
    bool is_backward, has_bias;
};

/* Returns false if the sizes make no sense. The backward pass counts five products, of which one
 * computes the scores again. */
bool attention_work(const struct attention *attention, struct work *work);
