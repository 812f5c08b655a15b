#include "agent/right_of_way.h"

#include "base/clock.h"

#include <stdatomic.h>

/* Choices. What is still stuck after the longest time waits for something else. */
#define PATIENCE_NS (20 * MILLISECOND_NS)
#define LONGEST_NS (500 * MILLISECOND_NS)
#define PAUSE_NS MILLISECOND_NS

static _Atomic int64_t claimed_ns; /* 0 without a claim */

void right_of_way_claim(void)
{
    claimed_ns = clock_now_ns();
}

void right_of_way_release(void)
{
    claimed_ns = 0;
}

void right_of_way_give(void)
{
    int64_t since_ns = atomic_load_explicit(&claimed_ns, memory_order_relaxed);
    int64_t stuck_ns = since_ns ? clock_now_ns() - since_ns : 0;
    if (stuck_ns > PATIENCE_NS && stuck_ns < LONGEST_NS)
        clock_sleep(PAUSE_NS);
}
