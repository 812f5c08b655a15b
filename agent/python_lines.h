/* CPython's tables from bytecode to lines. Its own function for this cannot be given another
 * thread's code, which may be freed meanwhile. */
#pragma once

#include "agent/peek.h"

/* `table` is the code's bytes object. Bytecode that has no line gets that of the bytecode before.
 */
int64_t python_line_at(struct peek *peek, uintptr_t table, int64_t first_line, int64_t byte);
