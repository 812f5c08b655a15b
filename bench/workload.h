/* A made-up program's records, of any length: streams of small kernels, and a synchronization now
 * and then. */
#pragma once

#include "schema/record.h"

#include <stddef.h>

enum pattern {
    PATTERN_STEPS,
    PATTERN_FLEETING, /* a new stream for every few launches, and no synchronization */
    PATTERN_GRAPH,    /* in one stream a chain; in more, a node that forks into all the others */
    PATTERN_BURSTS,   /* steps with rests; after two thirds, the host takes longer before each */
    PATTERN_COUNT,
};

struct workload {
    uint32_t launches, streams, sites;
    enum pattern pattern;
};

/* PATTERN_COUNT for a name that is none. */
enum pattern workload_pattern_named(const char *name);

void workload_play(struct workload workload,
                   void (*publish)(void *context, const struct record *record), void *context);
