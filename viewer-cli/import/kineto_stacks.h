/* Reads the Python functions and the operators in PyTorch's JSON. */
#pragma once

#include "viewer-cli/import/foreign.h"

void kineto_add_function(struct foreign *foreign, struct foreign_scope scope, const char *name);

/* `stack` is the text that files of 2021 hold with each operator, or empty. */
void kineto_add_operator(struct foreign *foreign, struct foreign_scope scope, const char *name,
                         const char *shapes, const char *stack);
