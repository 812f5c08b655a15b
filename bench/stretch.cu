// How much does tracing stretch a kernel, by its launch? Times each launch on the GPU's own clock,
// which is the same traced or not. Prints: the work, its size, blocks, threads, blocks per SM, and
// nanoseconds for the kernel.
#include "../samples/workloads.cuh"

#include <algorithm>

constexpr size_t ELEMENTS = 64 * MIB;

using Kernel = void (*)(float4 *, unsigned);

__global__ void spinning(float4 * /*unused*/, unsigned size)
{
    spin_for(size);
}

__global__ void computing(float4 *values, unsigned size)
{
    const float result = churn(static_cast<float>(threadIdx.x), static_cast<int>(30 * size));
    if (result < 0)
        values->x = result;
}

__global__ void streaming(float4 *values, unsigned size)
{
    const size_t block_elements = size_t{blockDim.x} * (size / 4 + 1);
    const size_t first = blockIdx.x * block_elements % (ELEMENTS - block_elements);
    sweep(values, first + threadIdx.x, first + block_elements, blockDim.x);
}

template <typename Launch> static long long median_ns(Launch launch)
{
    cudaEvent_t start;
    cudaEvent_t end;
    CHECK(cudaEventCreate(&start));
    CHECK(cudaEventCreate(&end));
    float ms[3];
    for (float &one : ms) {
        work<<<1, 1>>>(50); // the launch that counts is queued meanwhile
        CHECK(cudaEventRecord(start));
        launch();
        CHECK(cudaEventRecord(end));
        CHECK(cudaEventSynchronize(end));
        CHECK(cudaEventElapsedTime(&one, start, end));
    }
    std::sort(std::begin(ms), std::end(ms));
    return static_cast<long long>(ms[1] * 1e6);
}

static void measure(const char *name, Kernel kernel, float4 *values, int threads, int shared_bytes)
{
    int blocks_per_sm = 0;
    CHECK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks_per_sm, kernel, threads,
                                                        shared_bytes));
    for (const int blocks : {2000, 40000})
        for (const unsigned size : {1, 4, 16, 64, 256})
            std::printf(
                "%s %u %d %d %d %lld\n", name, size, blocks, threads, blocks_per_sm,
                median_ns([&] { kernel<<<blocks, threads, shared_bytes>>>(values, size); }));
}

int main()
{
    auto *values = device_array<float4>(ELEMENTS);
    const int sm_threads = device_attribute(cudaDevAttrMaxThreadsPerMultiProcessor);
    const int sm_shared_bytes = device_attribute(cudaDevAttrMaxSharedMemoryPerMultiprocessor);
    const std::pair<const char *, Kernel> kernels[] = {
        {"spinning", spinning}, {"computing", computing}, {"streaming", streaming}};
    for (const auto &[name, kernel] : kernels) {
        CHECK(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                   sm_shared_bytes / 2));
        measure(name, kernel, values, 1024, 0);
        // Shared memory that nothing reads holds the occupancy down.
        for (const int threads : {64, 256})
            for (const int percent : {100, 75, 50}) {
                const int blocks = sm_threads * percent / 100 / threads;
                measure(name, kernel, values, threads,
                        percent == 100 ? 0 : (sm_shared_bytes / blocks - 1024) / 128 * 128);
            }
    }
}
