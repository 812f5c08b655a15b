#include "agent/feeders.h"

#include <stddef.h>

struct feeder feeders[MOST_FEEDERS];

struct feeder *feeders_join(uint32_t thread)
{
    for (struct feeder *feeder = feeders; feeder < feeders + MOST_FEEDERS; feeder++)
        if (feeder->thread == thread)
            return feeder;
    for (struct feeder *feeder = feeders; feeder < feeders + MOST_FEEDERS; feeder++)
        if (atomic_compare_exchange_strong(&feeder->thread, &(uint32_t){0}, thread))
            return feeder;
    return NULL;
}
