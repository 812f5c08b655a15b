/* Adds up kernels' time by the code that launched them. */
#pragma once

#include "viewer-cli/analysis/measure/segment.h"

struct kernel_place {
    struct trace_site place; /* its `function` is NULL for kernels without a stack */
    int64_t count, total_ns;
    int64_t within_ns;       /* with what the functions that it calls launched */
    struct trace_op longest; /* if it has a count */
    int64_t last_kernel;     /* its number among them all */
};

struct kernel_places {
    ARRAY(struct kernel_place) rows; /* the most time first */
    int64_t total_ns;
    bool is_by_function;
    int64_t kernels;
    struct intern keys;
};

/* A kernel counts for the innermost line of the user's own code, or else for its site. By function,
 * it also counts as within each of the user's functions above that. */
void kernel_places_add(void *places, const struct segment *segment);
void kernel_places_finish(struct kernel_places *places);
