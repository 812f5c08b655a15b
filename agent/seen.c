#include "agent/seen.h"

#include <stdatomic.h>
#include <stddef.h>

enum {
    SLOT_BITS = 17,
    PROBES = 8,
};

static _Atomic uint64_t slots[1 << SLOT_BITS];

/* The slot that holds the key, or else the one that would. */
static _Atomic uint64_t *slot_for(uint64_t key)
{
    size_t home = (size_t)(seen_mix(key, 0) >> (64 - SLOT_BITS));
    for (size_t probe = 0; probe < PROBES; probe++) {
        uint64_t found = atomic_load_explicit(&slots[home ^ probe], memory_order_relaxed);
        if (found == key || !found)
            return &slots[home ^ probe];
    }
    return &slots[home];
}

bool seen_before(uint64_t key)
{
    return atomic_load_explicit(slot_for(key), memory_order_acquire) == key;
}

bool seen_first_time(uint64_t key)
{
    _Atomic uint64_t *slot = slot_for(key);
    if (atomic_load_explicit(slot, memory_order_relaxed) == key)
        return false;
    atomic_store_explicit(slot, key, memory_order_release);
    return true;
}

void seen_forget_all(void)
{
    for (size_t slot = 0; slot < sizeof slots / sizeof *slots; slot++)
        atomic_store_explicit(&slots[slot], 0, memory_order_relaxed);
}
