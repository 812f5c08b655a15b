/* The link between a GPU and its host. A trace does not record it, so it is taken to be the fastest
 * PCIe link that GPUs of that architecture have. */
#pragma once

#include "base/arch.h"

struct host_link {
    const char *name;         /* NULL if the architecture is unknown or shares the host's memory */
    double peak_bytes_per_ns; /* in each direction */
};

struct host_link host_link_of(const struct arch *arch);

/* What large copies of pinned memory usually reach on it. */
double host_link_usual_speed(struct host_link link);
