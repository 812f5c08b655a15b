/* What each kernel calls, from the call graph that the linker leaves in a cubin. That explains
 * register counts, and shows a kernel that launches others, which CUPTI does not record. */
#pragma once

#include "agent/cubin.h"

/* Adds to `flags`, which has a set of enum function_flag for each symbol. */
void callees_find(const struct cubin *cubin, uint8_t *flags);
