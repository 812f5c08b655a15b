/* Remembers what has been published already. Any thread may ask, and none waits. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* A key can be forgotten, which only means publishing it again. */
bool seen_first_time(uint64_t key);

/* Asks without remembering. */
bool seen_before(uint64_t key);

/* For a new trace. */
void seen_forget_all(void);

static inline uint64_t seen_mix(uint64_t key, uint64_t value)
{
    key = (key ^ value) * UINT64_C(0x9e3779b97f4a7c15);
    return key ^ key >> 29;
}
