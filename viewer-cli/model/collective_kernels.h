/* Which kernels communicate with other ranks. */
#pragma once

#include "schema/trace.h"

/* Returns a new array by op config. */
bool *collective_kernels_find(const struct trace *trace);

/* The kernel that a request names by its correlation, or NONE. */
uint32_t collective_kernel_of(const struct trace *trace, const struct trace_collective *request);
