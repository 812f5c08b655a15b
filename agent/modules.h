/* What the modules that were loaded show of each kernel, kept until it is launched. */
#pragma once

#include <stddef.h>
#include <stdint.h>

void modules_note_loaded(const void *file, size_t size);

/* Some may have been loaded unseen. A kernel is known only by its name, which one of theirs could
 * have too, so from then on none counts as examined. */
void modules_note_missed(void);

/* A set of enum function_flag: all that any kernel of that name has. Empty if nothing is known.
 * `local_bytes` is the stack of the one that is launched. */
uint32_t modules_flags_of(const char *symbol, uint32_t local_bytes);

/* The size of the smallest kernel of that name; 0 if none is known. */
uint32_t modules_code_bytes_of(const char *symbol);
