/* The allocations that have begun and will end, by their ends. A zeroed one is empty. */
#pragma once

#include "schema/allocation.h"

struct live_allocation {
    int64_t end_ns;
    struct allocation allocation;
};

typedef ARRAY(struct live_allocation) live_allocations; /* a binary heap */

void live_allocations_add(live_allocations *live, struct live_allocation added);

/* Removes the one that ends first, unless there is none that ends by `at_ns`. */
bool live_allocations_take(live_allocations *live, int64_t at_ns, struct live_allocation *taken);
