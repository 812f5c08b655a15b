/* The sizes in the arguments of PyTorch's own kernels. Their layout is no contract, so each reader
 * checks the fields against each other and against the grid, and returns false if any disagree. */
#pragma once

#include "agent/argument_copy.h"
#include "agent/attention.h"
#include "agent/kernel_roles.h"

/* Also fails for sequences of several lengths, which only the GPU's memory holds. */
bool torch_arguments_attention(const struct argument_copy *copy, struct kernel_role role,
                               struct attention *attention);

/* An array that is given twice is read once. One that is changed in place is read and written. */
bool torch_arguments_streaming(const struct argument_copy *copy, struct kernel_role role,
                               struct record_work *sizes);
