/* Gives the kernels of PyTorch's trace the work of their operators. */
#pragma once

#include "viewer-cli/import/kineto_operators.h"

/* Only a kernel that does an operator's arithmetic alone gets its work. Call it once, when all of
 * the file has been read. */
void kineto_work_assign(struct foreign *foreign, struct kineto_operators *operators);
