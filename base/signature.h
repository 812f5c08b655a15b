/* What a kernel's C++ signature says of its parameters. */
#pragma once

#include <stdbool.h>

enum parameter_kind {
    PARAMETER_NUMBER = 'n',
    PARAMETER_OBJECT = 'o',  /* a struct or a handle, which may hold addresses */
    PARAMETER_POINTER = 'p', /* to numbers */
    PARAMETER_CONST_POINTER = 'c',
    PARAMETER_TABLE = 't', /* a pointer to pointers, or to structs that may hold some */
};

static inline bool parameter_is_pointer(enum parameter_kind kind)
{
    return kind != PARAMETER_NUMBER && kind != PARAMETER_OBJECT;
}

/* Returns a new string with a kind for each parameter. It is empty for a name that is no signature.
 * `widths` receives the sum of the distinct sizes, from 1 to 16 bytes, in which the things that
 * they point to are loaded; or 0 if any of those things could hold an address. */
char *signature_parameter_kinds(const char *signature, unsigned *widths);
