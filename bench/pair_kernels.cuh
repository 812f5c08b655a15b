// Kernels that different parts of the GPU bound. Each takes any number of blocks.
#pragma once

#include "../samples/workloads.cuh"

constexpr int THREADS = 256;
constexpr size_t ELEMENTS = 16 * MIB; // of 16 bytes, for each stream: more than the cache holds
constexpr int BODIES = 16384;

static __global__ void compute(float4 *values, int rounds)
{
    values[thread_in_grid()].x = churn(static_cast<float>(threadIdx.x), rounds);
}

static __global__ void memory(float4 *values, size_t count)
{
    sweep(values, thread_in_grid(), count, size_t{gridDim.x} * THREADS);
}

// Bound by latency: each read needs the one before.
static __global__ void gather(float4 *values, int rounds)
{
    size_t at = thread_in_grid();
    for (int round = 0; round < rounds; round++)
        at = (at * 2654435761U + 12345 + static_cast<size_t>(values[at % ELEMENTS].y)) % ELEMENTS;
    values[thread_in_grid()].x = static_cast<float>(at);
}

// Bound by arithmetic, with tiles in shared memory: the pull of the first bodies on each.
static __global__ void attract(float4 *bodies, int count)
{
    __shared__ float4 tile[THREADS];
    const auto own = static_cast<float>(thread_in_grid());
    float4 pull = {};
    for (int first = 0; first < count; first += THREADS) {
        tile[threadIdx.x] = bodies[first + threadIdx.x];
        __syncthreads();
        for (const float4 &other : tile) {
            const float3 way = {other.x - own, other.y + own, other.z - 1};
            const float near = rsqrtf(way.x * way.x + way.y * way.y + way.z * way.z + 1);
            const float force = other.w * near * near * near;
            pull = {pull.x + way.x * force, pull.y + way.y * force, pull.z + way.z * force};
        }
        __syncthreads();
    }
    bodies[BODIES + thread_in_grid()] = pull;
}

// Bound by the latency of arithmetic: each step of Mandelbrot's iteration needs the one before.
static __global__ void fractal(float4 *pixels, int most_steps)
{
    const float2 point = {static_cast<float>(threadIdx.x) / 2048,
                          static_cast<float>(blockIdx.x) / 4096};
    float2 z = point;
    int steps = 0;
    for (; steps < most_steps && z.x * z.x + z.y * z.y < 4; steps++)
        z = {z.x * z.x - z.y * z.y + point.x, 2 * z.x * z.y + point.y};
    pixels[thread_in_grid()].x = static_cast<float>(steps);
}

// Bound by bandwidth, and only reads.
static __global__ void sum(float *total, const float4 *values, size_t count)
{
    float part = 0;
    for (size_t i = thread_in_grid(); i < count; i += size_t{gridDim.x} * THREADS) {
        const float4 value = values[i];
        part += value.x + value.y + value.z + value.w;
    }
    for (int lanes = 16; lanes; lanes /= 2)
        part += __shfl_down_sync(~0U, part, lanes);
    if (threadIdx.x % 32 == 0)
        atomicAdd(total, part);
}

// Bound by bandwidth, with one float in flight from each array.
static __global__ void axpy(float *y, const float *x, size_t count)
{
    for (size_t i = thread_in_grid(); i < count; i += size_t{gridDim.x} * THREADS)
        y[i] += 0.5F * x[i];
}
