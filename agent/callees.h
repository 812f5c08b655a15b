/* What each kernel calls, from the call graph that the linker leaves in a cubin. That explains
 * register counts, and shows a kernel that launches others, which CUPTI does not record. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Does nothing for bytes that are no cubin with a call graph. */
void callees_note_module(const void *cubin, size_t size);

/* A set of enum function_flag; empty if nothing is known. */
uint32_t callees_of(const char *symbol);
