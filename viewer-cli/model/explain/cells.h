/* Cuts each buffer into cells, one for each offset that some operation names. Two regions overlap
 * for certain if they cover a common cell. */
#pragma once

#include "schema/trace.h"

struct cell_span {
    uint32_t first, count; /* none for pageable memory */
};

struct buffer_use {
    bool hides_bounds; /* kernels name addresses inside it, and their extents are not known */
    bool looks_like_input;
};

struct cells {
    uint32_t count;
    struct cell_span *spans;    /* by region */
    struct buffer_use *buffers; /* by buffer */
};

struct cells cells_cut(const struct trace *trace);
void cells_free(struct cells *cells);
