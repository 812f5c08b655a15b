// Kernels that do real work, and so compete for a part of the GPU as kernels on a clock do not.
#pragma once

#include "sample.cuh"

// Bound by arithmetic: four independent chains of multiply-adds.
__device__ inline float churn(float seed, int rounds)
{
    float a = seed;
    float b = seed + 1;
    float c = seed + 2;
    float d = seed + 3;
    for (int round = 0; round < rounds; round++) {
        a = a * 0.999F + 0.5F;
        b = b * 0.998F + 0.5F;
        c = c * 0.997F + 0.5F;
        d = d * 0.996F + 0.5F;
    }
    return a + b + c + d;
}

// Bound by bandwidth: reads and writes each of its elements once.
__device__ inline void sweep(float4 *values, size_t first, size_t end, size_t stride)
{
    for (size_t i = first; i < end; i += stride) {
        float4 value = values[i];
        value.x += 1;
        values[i] = value;
    }
}

__device__ inline size_t thread_in_grid()
{
    return size_t{blockIdx.x} * blockDim.x + threadIdx.x;
}

template <typename Element> Element *device_array(size_t count)
{
    char *buffer = device_buffer(count * sizeof(Element));
    return reinterpret_cast<Element *>(buffer);
}

inline int whole_number(const char *text)
{
    char *end = nullptr;
    const long number = std::strtol(text, &end, 10);
    if (*end || number < 1 || number > 1 << 30) {
        std::fprintf(stderr, "'%s' is not a positive number\n", text);
        std::exit(2);
    }
    return static_cast<int>(number);
}

// Waits for `issue` and all that it launches, and returns how long that took.
template <typename Issue> double milliseconds_for(Issue issue)
{
    const auto start = std::chrono::steady_clock::now();
    issue();
    CHECK(cudaGetLastError());
    CHECK(cudaDeviceSynchronize());
    return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start)
        .count();
}
