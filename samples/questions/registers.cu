// "Why does the profiler show 32 registers when ptxas said 17?"
// Kernels whose counts differ between the compiler, the linker and the launch, each for a reason of
// its own. Compile with -Xptxas -v, and keep the log.
#include "registers-callee.cuh"

__global__ void trivial(float *values)
{
    values[0] = 1;
}

__global__ void allocates(float *values)
{
    void *block = malloc(16);
    values[0] = block ? 1 : 0;
    free(block);
}

__global__ void prints(float *values)
{
    if (values[0] < 0)
        values[0] = static_cast<float>(printf("negative\n"));
}

__global__ void launches(float *values)
{
    trivial<<<1, 1, 0, cudaStreamFireAndForget>>>(values);
}

__global__ void calls_another_file(float *values)
{
    values[0] = mix_in_another_file(values, 4);
}

__global__ void self_contained(float *values, int rounds)
{
    values[0] = mix<11>(values, rounds);
}

__global__ void __maxnreg__(32) capped(float *values, int rounds)
{
    values[0] = mix<48>(values, rounds);
}

int main()
{
    auto *values = device_array<float>(MANY_VALUES);
    CHECK(cudaMemset(values, 0, MANY_VALUES * sizeof *values));
    for (auto *kernel : {trivial, allocates, prints, launches, calls_another_file})
        kernel<<<1, 1>>>(values);
    for (auto *kernel : {self_contained, capped})
        kernel<<<1, 1>>>(values, 4);
    CHECK(cudaDeviceSynchronize());
}
