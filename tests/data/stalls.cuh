// A slow and a fixed kernel for each bound. A comment marks the line that the fix mends.
#pragma once

constexpr int THREADS = 256;
constexpr unsigned SIDE = 8192;
constexpr unsigned ELEMENTS = SIDE * SIDE;
constexpr int TILE = 32;
constexpr int ROUNDS = 256;
constexpr int BINS = 16;

__device__ inline unsigned place()
{
    return blockIdx.x * blockDim.x + threadIdx.x;
}

extern "C" __global__ void strided(const float *from, float *to)
{
    const unsigned at = place();
    const float value = from[at % SIDE * SIDE + at / SIDE]; // guilty: strided
    to[at] = 2 * value;
}

extern "C" __global__ void strided_fixed(const float *from, float *to)
{
    const float4 value = reinterpret_cast<const float4 *>(from)[place()];
    reinterpret_cast<float4 *>(to)[place()] =
        make_float4(2 * value.x, 2 * value.y, 2 * value.z, 2 * value.w);
}

// A product of two matrices of the grid's size.
extern "C" __global__ void rereading(const float *from, float *to)
{
    const unsigned side = gridDim.x * TILE;
    const unsigned row = blockIdx.y * TILE + threadIdx.y;
    const unsigned column = blockIdx.x * TILE + threadIdx.x;
    float sum = 0;
    for (unsigned k = 0; k < side; k++)
        sum += from[row * side + k] * from[k * side + column]; // guilty: rereading
    to[row * side + column] = sum;
}

extern "C" __global__ void rereading_fixed(const float *from, float *to)
{
    __shared__ float left[TILE][TILE];
    __shared__ float right[TILE][TILE];
    const unsigned side = gridDim.x * TILE;
    const unsigned row = blockIdx.y * TILE + threadIdx.y;
    const unsigned column = blockIdx.x * TILE + threadIdx.x;
    float sum = 0;
    for (unsigned first = 0; first < side; first += TILE) {
        left[threadIdx.y][threadIdx.x] = from[row * side + first + threadIdx.x];
        right[threadIdx.y][threadIdx.x] = from[(first + threadIdx.y) * side + column];
        __syncthreads();
        for (int k = 0; k < TILE; k++)
            sum += left[threadIdx.y][k] * right[k][threadIdx.x];
        __syncthreads();
    }
    to[row * side + column] = sum;
}

extern "C" __global__ void atomics(const float *from, float *to)
{
    const float value = from[place()];
    atomicAdd(&to[threadIdx.x % BINS], value); // guilty: atomics
}

extern "C" __global__ void atomics_fixed(const float *from, float *to)
{
    float sum = 0;
    for (unsigned at = place(); at < ELEMENTS; at += gridDim.x * blockDim.x)
        sum += from[at];
    atomicAdd(&to[threadIdx.x % BINS], sum);
}

template <int PITCH> __device__ inline void sum_rows(const float *from, float *to)
{
    __shared__ volatile float tile[TILE * PITCH];
    for (unsigned at = threadIdx.x; at < TILE * PITCH; at += blockDim.x)
        tile[at] = from[at];
    __syncthreads();
    float sum = 0;
    for (int round = 0; round < ROUNDS; round++)
        sum += tile[threadIdx.x % TILE * PITCH + round % TILE]; // guilty: conflicts
    to[place()] = sum;
}

extern "C" __global__ void conflicts(const float *from, float *to)
{
    sum_rows<TILE>(from, to);
}

extern "C" __global__ void conflicts_fixed(const float *from, float *to)
{
    sum_rows<TILE + 1>(from, to);
}

extern "C" __global__ void local(const float *from, float *to)
{
    const float value = from[place()];
    float sums[TILE] = {};
    const unsigned first = static_cast<unsigned>(value) + threadIdx.x;
    for (unsigned round = 0; round < ROUNDS; round++)
        sums[(first + round) % TILE] += value; // guilty: local
    to[place()] = sums[0] * sums[1];
}

extern "C" __global__ void local_fixed(const float *from, float *to)
{
    const float value = from[place()];
    float sums[TILE] = {};
#pragma unroll
    for (unsigned round = 0; round < ROUNDS; round++)
        sums[round % TILE] += value;
    to[place()] = sums[0] * sums[1];
}

extern "C" __global__ void doubles(const float *from, float *to)
{
    float value = from[place()];
    for (int round = 0; round < ROUNDS; round++)
        value = static_cast<float>(value * 0.99 + 0.01); // guilty: doubles
    to[place()] = value;
}

extern "C" __global__ void doubles_fixed(const float *from, float *to)
{
    float value = from[place()];
    for (int round = 0; round < ROUNDS; round++)
        value = value * 0.99F + 0.01F;
    to[place()] = value;
}

// One thread adds up the block's values, while the others wait.
extern "C" __global__ void barrier(const float *from, float *to)
{
    __shared__ float values[THREADS];
    values[threadIdx.x] = from[place()];
    __syncthreads();
    if (threadIdx.x == 0)
        for (int at = 1; at < THREADS; at++)
            values[0] += values[at];
    __syncthreads(); // guilty: barrier
    to[place()] = values[0];
}

extern "C" __global__ void barrier_fixed(const float *from, float *to)
{
    __shared__ float sums[THREADS / TILE];
    float sum = from[place()];
    for (int distance = TILE / 2; distance; distance /= 2)
        sum += __shfl_xor_sync(~0U, sum, distance);
    sums[threadIdx.x / TILE] = sum;
    __syncthreads();
    sum = 0;
    for (const float part : sums)
        sum += part;
    to[place()] = sum;
}

// These two run with one warp for each scheduler.
extern "C" __global__ void chain(const float *from, float *to)
{
    const float value = from[place()];
    float sum = 0;
    for (int round = 0; round < ROUNDS * ROUNDS; round++)
        sum = sum * value + 1; // guilty: chain
    to[place()] = sum;
}

extern "C" __global__ void chain_fixed(const float *from, float *to)
{
    const float value = from[place()];
    float sums[4] = {0, 1, 2, 3};
    for (int round = 0; round < ROUNDS * ROUNDS / 4; round++)
        for (float &sum : sums)
            sum = sum * value + 1;
    to[place()] = sums[0] + sums[1] + sums[2] + sums[3];
}

// The slow launch of this one has a block for each SM, and the fixed one fills the GPU.
extern "C" __global__ void blocks(const float *from, float *to)
{
#pragma unroll 1
    for (unsigned at = place(); at < ELEMENTS; at += gridDim.x * blockDim.x)
        to[at] = 2 * from[at]; // guilty: blocks
}
