/* Kernels' names in little room. Libraries tell theirs apart deep inside templates or at the end,
 * so a plain cut would make many alike. */
#pragma once

#include <stddef.h>

/* Returns a new string of at most `width` columns, which must be 16 or more. `name` is as
 * signature_shorten gives it, and stays so if it fits. */
char *kernel_name_cut(const char *name, size_t width);

/* The same for the rows of a table, into `cuts`. Names that differ also look different, unless very
 * many share a long beginning. */
void kernel_names_cut(const char *const *names, size_t count, size_t width, char **cuts);
