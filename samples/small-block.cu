// Blocks of 8 threads leave three quarters of each warp idle, and an SM holds too few of them.
#include "workloads.cuh"

constexpr size_t COUNT = 16 * MIB;

__global__ void relax(const float *from, float *to)
{
    to[thread_in_grid()] = churn(from[thread_in_grid()], 20);
}

int main(int argc, char **argv)
{
    Sample sample(argc, argv);
    const int threads = sample.fixed ? 256 : 8;
    const float *from = device_array<float>(COUNT);
    auto *to = device_array<float>(COUNT);
    for (int step = 0; step < 20; step++) {
        relax<<<COUNT / threads, threads>>>(from, to);
        sample.launched();
    }
    return sample.finish();
}
