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

/* The key is spread first: two small numbers, or two nearby addresses, would cancel each other. */
static inline uint64_t seen_mix(uint64_t key, uint64_t value)
{
    const uint64_t odd = UINT64_C(0x9e3779b97f4a7c15);
    key = (key * odd ^ value) * odd;
    return key ^ key >> 29;
}
