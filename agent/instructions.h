/* How a kernel's machine code reads memory. One that loads nothing of an address's width, nor
 * single bytes, cannot follow a pointer that is stored in its buffers. */
#pragma once

#include "agent/cubin.h"

/* Returns a set of enum function_flag for the code in that section, which may be NULL. */
uint32_t instructions_survey(const struct cubin *cubin, const Elf64_Shdr *code);
