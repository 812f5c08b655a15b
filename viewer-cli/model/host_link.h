/* The link between a GPU and its host: as it was recorded, or else the best that a GPU of that name
 * has. */
#pragma once

#include "schema/trace.h"

struct host_link {
    char name[24];            /* empty if it is not known, or the GPU shares the host's memory */
    double peak_bytes_per_ns; /* in each direction; without a name, a guess for replays alone */
};

struct host_link host_link_of(const struct trace_device *device);

/* What large copies of pinned memory usually reach on it. */
double host_link_usual_speed(struct host_link link);
