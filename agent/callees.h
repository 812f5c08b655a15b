/* What each kernel calls, from the call graph that the linker leaves in a cubin. That explains
 * register counts, and shows a kernel that launches others, which CUPTI does not record. */
#pragma once

#include "agent/cubin.h"

/* Whether the module defines that function, and it is no part of CUDA's own, such as the slow path
 * of a division. */
bool callees_is_ordinary(const char *name, const Elf64_Sym *symbol);

/* Adds to `flags`, which has a set of enum function_flag for each symbol. A caller also gets the
 * classes of its callees' instructions. */
void callees_find(const struct cubin *cubin, uint32_t *flags);
