/* Tracing adds to the start and the end of every block, which shows in kernels of many short ones.
 * The limits here are those that bench/stretch.cu measures. */
#pragma once

#include "viewer-cli/analysis/measure/shape_times.h"

struct stretch {
    uint32_t shape; /* NONE if no kernel that matters is likely to be stretched */
    int64_t block_ns;
    bool any_work; /* its blocks are so short that any work is stretched, */
    bool on_clock; /* or it is crowded enough for work that polls the GPU's clock to be, by far more
                    */
};

/* Of the kernels that take a good part of the time, finds the longest-running such one. */
struct stretch stretch_find(const struct model *model, const struct shape_time *totals);
