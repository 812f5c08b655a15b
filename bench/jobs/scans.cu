// Running sums with Thrust. As advised, it does not wait, and its scratch memory is reused.
#include "../../samples/workloads.cuh"

#include <string>

constexpr size_t VALUES = 8 * MIB;
constexpr int STEPS = 300;

struct Scratch {
    using value_type = char;
    char *memory = device_array<char>(16 * MIB);

    char *allocate(std::ptrdiff_t /*bytes*/) const
    {
        return memory;
    }

    void deallocate(char * /*start*/, size_t /*bytes*/) const
    {
    }
};

void scan(float *values, Scratch *scratch);

// clang-tidy cannot parse Thrust's device code.
#ifdef __NVCC__
#include <thrust/execution_policy.h>
#include <thrust/scan.h>

void scan(float *values, Scratch *scratch)
{
    float *end = values + VALUES;
    if (scratch != nullptr)
        thrust::inclusive_scan(thrust::cuda::par_nosync(*scratch), values, end, values);
    else
        thrust::inclusive_scan(thrust::device, values, end, values); // the cause
    CHECK(cudaGetLastError());
}
#endif

__global__ void damp(float *values)
{
    values[thread_in_grid()] = 1.0F / (1.0F + values[thread_in_grid()]);
}

int main(int argc, char **argv)
{
    const bool is_advised = argc > 1 && std::string(argv[1]) == "advised";
    auto *values = device_array<float>(VALUES);
    Scratch scratch;
    damp<<<VALUES / BLOCK, BLOCK>>>(values);
    scan(values, nullptr); // a step that is not timed
    const double milliseconds = milliseconds_for([&] {
        for (int step = 0; step < STEPS; step++) {
            damp<<<VALUES / BLOCK, BLOCK>>>(values);
            scan(values, is_advised ? &scratch : nullptr);
        }
        CHECK(cudaDeviceSynchronize());
    });
    std::printf("steps %d seconds %g\n", STEPS + 1, milliseconds / 1e3 / STEPS);
}
