/* What --memory changes in the environment of the command that is recorded. */
#pragma once

/* PyTorch chooses its allocator as it is imported, long before CUDA loads the agent. So this has it
 * take each tensor from CUDA's pools, and says so. */
void tensors_expose(void);
