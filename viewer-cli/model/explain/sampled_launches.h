/* Samples have no launch. These are the launches that one kernel's samples may have come from. */
#pragma once

#include "viewer-cli/model/model.h"

/* Some of an op config's launches. */
struct launch_times {
    double ns;
    double kernels; /* running meanwhile, on average; itself included */
    double alike;   /* the same, if the others are launches of its own kernel; else 1 */
};

struct sampled_launch {
    const struct trace_op_config *op_config;
    struct footprint *footprint;
    struct launch_times alone, shared;
    /* One pass over its buffers, over its duration. Both 0 if its buffers are not known. */
    double read_bytes_per_ns, written_bytes_per_ns;
};

typedef ARRAY(struct sampled_launch) sampled_launch_list;

/* Returns the op configs that have stalls and a known footprint. Those of one kernel on one device
 * are next to each other. */
sampled_launch_list sampled_launches_find(struct model *model);

struct sampled_kernel {
    struct sampled_launch *items;
    size_t count;
};

/* The launches of the kernel whose first one is at `first`. */
struct sampled_kernel sampled_kernel_at(const sampled_launch_list *launches, size_t first);
