#pragma once

#include <sched.h>
#include <stddef.h>

/* The cores that this process may run on. */
static inline size_t cores_count(void)
{
    cpu_set_t cores;
    return sched_getaffinity(0, sizeof cores, &cores) ? 1 : (size_t)CPU_COUNT(&cores);
}
