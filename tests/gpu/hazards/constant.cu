// The only variable of this module is a constant one.
#include "hazard.cuh"

__constant__ static const unsigned *source;

__global__ static void add_source(unsigned *sum)
{
    EACH_INDEX(i, COUNT)
    sum[i] = scramble(sum[i] + source[i], ROUNDS);
}

PROGRAM(constant_pointer, "constant-pointer")
{
    unsigned *data = apart();
    CHECK(cudaMemcpyToSymbol(source, &data, sizeof data));
    return take_turns(changed, advancing(data), [sum = apart()](cudaStream_t stream) {
        add_source<<<GRID, THREADS, 0, stream>>>(sum);
    });
}
