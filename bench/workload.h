/* A made-up program's records, of any length: streams of small kernels, and a synchronization now
 * and then. */
#pragma once

#include "schema/record.h"

#include <stddef.h>

struct workload {
    uint32_t launches, streams, sites;
};

void workload_play(struct workload workload,
                   void (*publish)(void *context, const struct record *record), void *context);
