/* Splits a device's span into parts that add up to it. Where several things run at once, the time
 * goes to the kernel that began first, or else to a collective, or else to the copies. */
#pragma once

#include "viewer-cli/analysis/measure/load.h"
#include "viewer-cli/model/kernel_kinds.h"

/* Takes operations in order of start. */
struct kernel_meter {
    int64_t *kernel_ns; /* by op config; several meters can add to one array */
    int64_t until_ns;
    int sign;
};

void kernel_meter_add(struct kernel_meter *meter, const struct model *model, uint32_t op);

/* These go on from enum kernel_kind. */
enum {
    TIME_COLLECTIVE = KIND_COUNT,
    TIME_COPY, /* and fills */
    TIME_IDLE,
    TIME_KIND_COUNT,
};

/* Of all the launches with one name. */
struct kernel_time {
    uint32_t op_config;
    enum kernel_kind kind;
    int64_t ns;
};

struct time_split {
    int64_t kind_ns[TIME_KIND_COUNT];
    ARRAY(struct kernel_time) kernels; /* longest first; without the collectives */
};

/* `kernel_ns` is what a meter found for the same operations as `load`. */
struct time_split time_split_of(const struct trace *trace, const struct load *load,
                                const int64_t *kernel_ns);

/* "matmul" or "idle", as in JSON. */
const char *time_kind_name(unsigned kind);

/* In all kernels but the collectives. */
int64_t time_split_computing_ns(const struct time_split *split);
