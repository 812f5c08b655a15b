// A triad over large arrays runs at the memory's limit, so there is nothing to fix.
#include "workloads.cuh"

constexpr size_t COUNT = 64 * MIB;
constexpr int THREADS = 1024;

__global__ void triad(double *a, const double *b, const double *c)
{
    a[thread_in_grid()] = b[thread_in_grid()] + 0.4 * c[thread_in_grid()];
}

int main(int argc, char **argv)
{
    Sample sample(argc, argv);
    auto *a = device_array<double>(COUNT);
    const double *b = device_array<double>(COUNT);
    const double *c = device_array<double>(COUNT);
    for (int step = 0; step < 20; step++) {
        triad<<<COUNT / THREADS, THREADS>>>(a, b, c);
        sample.launched();
    }
    return sample.finish();
}
