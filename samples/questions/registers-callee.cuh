#pragma once

#include "../workloads.cuh"

constexpr int MANY_VALUES = 80;

// Needs about one register for each value.
template <int Count> __device__ __forceinline__ float mix(const float *from, int rounds)
{
    float values[Count];
#pragma unroll
    for (int i = 0; i < Count; i++)
        values[i] = from[i + threadIdx.x];
#pragma unroll 1
    for (int round = 0; round < rounds; round++)
#pragma unroll
        for (int i = 0; i < Count; i++)
            values[i] = values[i] * 0.5F + values[(i + 1) % Count];
    float sum = 0;
#pragma unroll
    for (int i = 0; i < Count; i++)
        sum += values[i];
    return sum;
}

__device__ float mix_in_another_file(const float *from, int rounds);
