/* Where a process was when its recording ended. */
#pragma once

#include "viewer-cli/analysis/measure/segment.h"

struct whereabouts {
    char *text;          /* "in cudaDeviceSynchronize at train.py:41"; NULL if nothing tells */
    int64_t ended_ns;    /* of its last call or sample */
    int64_t returned_ns; /* of its main thread's last call */
    bool is_blocked;     /* in a call that never returned */
};

#define WHEREABOUTS_START ((struct whereabouts){.ended_ns = NEVER_NS, .returned_ns = NEVER_NS})

/* Add the segments in order. */
void whereabouts_add(struct whereabouts *where, const struct segment *segment, uint32_t process);
