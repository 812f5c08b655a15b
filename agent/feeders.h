/* The threads that make CUDA calls, for the sampler. */
#pragma once

#include <stdatomic.h>
#include <stdint.h>

enum {
    MOST_FEEDERS = 64
};

#define FEEDER_IN_CALL INT64_MAX

struct feeder {
    _Alignas(64) _Atomic uint32_t thread; /* 0 if the slot is free; the sampler frees it */
    _Atomic int64_t returned_ns;          /* from its latest call, or FEEDER_IN_CALL */
};

extern struct feeder feeders[MOST_FEEDERS];

/* Returns the calling thread's slot, or NULL if there is no room. */
struct feeder *feeders_join(uint32_t thread);

static inline void feeder_note(struct feeder *feeder, int64_t returned_ns)
{
    if (feeder)
        atomic_store_explicit(&feeder->returned_ns, returned_ns, memory_order_relaxed);
}
