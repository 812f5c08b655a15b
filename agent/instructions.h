/* Reads a function's machine code, for the classes of its instructions and for how it reads memory.
 * A kernel that loads nothing of an address's width, nor single bytes, cannot follow a pointer that
 * is stored in its buffers. */
#pragma once

#include "agent/cubin.h"

/* Returns a set of enum function_flag for the code in that section, which may be NULL. It is yet to
 * go through classes_settle. */
uint32_t instructions_survey(const struct cubin *cubin, const Elf64_Shdr *code);
