/* Kernel names for people. */
#pragma once

#include <stddef.h>

/* Returns a new string: the C++ signature that `symbol` encodes, or else a copy of it. */
char *demangle(const char *symbol);

/* The length of all that comes before its list of parameters. */
size_t signature_name_length(const char *signature);

/* Returns a new string: a signature without its return type, namespaces and parameters.
 * "void ns::scale<ns::half, 4>(float*)" becomes "scale<half, 4>". */
char *signature_shorten(const char *signature);
