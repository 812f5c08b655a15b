/* How much of a device's time goes to copies, and how fast they are. */
#pragma once

#include "viewer-cli/model/model.h"

struct copy_load {
    int64_t copying_ns;   /* the union of the copies */
    int64_t computing_ns; /* and of the kernels */
    struct {
        double bytes;
        int64_t ns; /* the union, so that copies which share the link add up */
    } by_direction[COPY_DIRECTION_COUNT];
};

/* Takes the operations of one device, in order of start. */
struct copy_meter {
    struct copy_load load;
    int64_t copying_until_ns, computing_until_ns;
    int64_t until_ns[COPY_DIRECTION_COUNT];
};

struct copy_meter copy_meter_start(void);
void copy_meter_add(struct copy_meter *meter, const struct trace *trace, uint32_t op);
