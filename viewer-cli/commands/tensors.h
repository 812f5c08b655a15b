/* What --memory changes in the environment of the command that is recorded. */
#pragma once

/* A framework chooses its allocator before CUDA loads the agent. So this has PyTorch and JAX take
 * each tensor from CUDA's pools, and says so in one line. */
void tensors_expose(void);
