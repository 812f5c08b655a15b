/* The clock of every record, and short sleeps. Needs only libc, so the agent shares it. */
#pragma once

#include "base/number.h"

#include <time.h>

static inline int64_t clock_ns_of(struct timespec time)
{
    return time.tv_sec * SECOND_NS + time.tv_nsec;
}

static inline int64_t clock_read_ns(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return clock_ns_of(now);
}

/* All processes of a host share this clock, and it never steps. */
static inline int64_t clock_now_ns(void)
{
    return clock_read_ns(CLOCK_MONOTONIC);
}

static inline void clock_sleep(int64_t duration_ns)
{
    struct timespec length = {duration_ns / SECOND_NS, duration_ns % SECOND_NS};
    nanosleep(&length, NULL);
}
