/* Adds up kernels' time by the code that launched them. */
#pragma once

#include "schema/trace.h"

struct kernel_place {
    struct trace_site place; /* its `function` is NULL for kernels without a stack */
    int64_t count, total_ns;
    int64_t within_ns; /* with what the functions that it calls launched */
    uint32_t longest;  /* an operation, or NONE */
    uint32_t last_op;
};

struct kernel_places {
    ARRAY(struct kernel_place) rows; /* the most time first */
    int64_t total_ns;
    bool is_by_function;
};

/* A kernel counts for the innermost line of the user's own code, or else for its site. By function,
 * it also counts as within each of the user's functions above that. */
struct kernel_places kernel_places_find(const struct trace *trace, const bool *selected,
                                        bool by_function);
