/* The durations of the operations of each op config. */
#pragma once

#include "viewer-cli/analysis/measure/segment.h"

struct op_config_time {
    int64_t count, total_ns, min_ns, max_ns;
    double squares, bytes; /* added up */
};

/* Returns a new array by op config. */
struct op_config_time *op_config_times_create(const struct trace *trace);

/* Adds those of the segment's own operations that are in `scope`; NULL is all. */
void op_config_times_add(struct op_config_time *times, const struct segment *segment,
                         const bool *scope);
