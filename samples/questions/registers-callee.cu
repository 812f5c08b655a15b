// Compiled on its own, so that ptxas cannot know what its callers will need.
#include "registers-callee.cuh"

__device__ float mix_in_another_file(const float *from, int rounds)
{
    return mix<MANY_VALUES>(from, rounds);
}
