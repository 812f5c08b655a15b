/* Tracing adds to the start and the end of every block, which shows in kernels of many short ones.
 * The limits here are those that bench/stretch.cu measures. */
#pragma once

#include "viewer-cli/analysis/measure/op_config_times.h"

struct tracing_slowdown {
    uint32_t op_config; /* NONE if no kernel that matters is likely to be stretched */
    int64_t block_ns;
    bool any_work; /* its blocks are so short that any work is stretched, */
    bool on_clock; /* or it is crowded enough for work that polls the GPU's clock to be, by far more
                    */
};

/* Of the kernels that take a good part of the time, finds the longest-running such one. */
struct tracing_slowdown tracing_slowdown_find(const struct model *model,
                                              const struct op_config_time *totals);
