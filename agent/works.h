/* The work of each distinct launch that has been learned, under the launch's identity. The table is
 * bounded, so any but a graph's may be forgotten. Any thread may call these. */
#pragma once

#include "agent/work.h"

enum {
    IDENTITY_BITS = 48
};

/* An identity has that many bits, and is never 0. */
static inline uint64_t works_identity(uint64_t hash)
{
    uint64_t identity = hash >> (64 - IDENTITY_BITS);
    return identity ? identity : 1;
}

/* Also true of a launch that is known to have no work. It never waits. */
bool works_know(uint64_t identity);

/* `work` is NULL for a launch that its library did not describe, which changes nothing that is
 * known. Two works of different FLOP counts show that the identity does not tell them apart, and it
 * then has none. Returns whether the identity is new. */
bool works_learn(uint64_t identity, const struct work *work);

/* Learns of `to` what is known of `from`, if anything is. */
void works_carry_over(uint64_t from, uint64_t to);

/* Keeps it before the others, since a graph's launches cannot be learned again. */
void works_pin(uint64_t identity);

/* Returns the number of its RECORD_WORK, publishing that if needed; 0 if it has none. */
uint32_t works_number(uint64_t identity);

/* For a new trace. */
void works_forget_numbers(void);
