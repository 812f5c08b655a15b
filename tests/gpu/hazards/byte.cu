// The only variable of this module is a function's own, of one byte.
#include "hazard.cuh"

__global__ static void pass_byte(unsigned *values, bool sets)
{
    static unsigned char kept;
    EACH_INDEX(i, COUNT)
    values[i] = scramble(values[i] + (sets ? 0 : kept), ROUNDS);
    if (sets && blockIdx.x + threadIdx.x == 0)
        kept = static_cast<unsigned char>(values[0]);
}

PROGRAM(static_byte, "static-byte")
{
    const auto launch = [](unsigned *values, bool sets) {
        return [=](cudaStream_t stream) { pass_byte<<<GRID, THREADS, 0, stream>>>(values, sets); };
    };
    unsigned *first = apart();
    return take_turns(changed, launch(first, true), launch(apart(), false));
}
