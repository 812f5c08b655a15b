// A single block works through a large array, and all the other SMs stay empty.
#include "workloads.cuh"

constexpr int THREADS = 256;
constexpr size_t COUNT = MIB;

__global__ void relax(float *values)
{
    for (size_t i = thread_in_grid(); i < COUNT; i += size_t{gridDim.x} * THREADS)
        values[i] = churn(values[i], 500);
}

int main(int argc, char **argv)
{
    Sample sample(argc, argv);
    relax<<<sample.fixed ? COUNT / THREADS : 1, THREADS>>>(device_array<float>(COUNT));
    sample.launched();
    return sample.finish();
}
