#include "agent/seen.h"

#include <stdatomic.h>
#include <stddef.h>

enum {
    SLOT_BITS = 15,
    PROBES = 8,
};

static _Atomic uint64_t slots[1 << SLOT_BITS];

bool seen_first_time(uint64_t key)
{
    size_t home = (size_t)(seen_mix(key, 0) >> (64 - SLOT_BITS));
    size_t slot = home;
    for (size_t probe = 0; probe < PROBES; probe++) {
        uint64_t found = atomic_load_explicit(&slots[home ^ probe], memory_order_relaxed);
        if (found == key)
            return false;
        if (!found) {
            slot = home ^ probe;
            break;
        }
    }
    atomic_store_explicit(&slots[slot], key, memory_order_relaxed);
    return true;
}

void seen_forget_all(void)
{
    for (size_t slot = 0; slot < sizeof slots / sizeof *slots; slot++)
        atomic_store_explicit(&slots[slot], 0, memory_order_relaxed);
}
