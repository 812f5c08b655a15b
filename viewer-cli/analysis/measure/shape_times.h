/* The durations of the operations of each shape. */
#pragma once

#include "viewer-cli/analysis/measure/segment.h"

struct shape_time {
    int64_t count, total_ns, min_ns, max_ns;
    double squares, bytes; /* added up */
};

/* Returns a new array by shape. */
struct shape_time *shape_times_create(const struct trace *trace);

/* Adds those of the segment's own operations that are in `scope`; NULL is all. */
void shape_times_add(struct shape_time *times, const struct segment *segment, const bool *scope);
