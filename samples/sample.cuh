// What all samples share: a kernel of a chosen length, checked calls, and a tally of the work that
// was issued. Each sample runs as `NAME` with its mistake, and as `NAME fixed` without it.
#pragma once

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <list>
#include <vector>

#include <cuda_runtime.h>

#define CHECK(call) check(call, #call)

inline void check(cudaError_t status, const char *call)
{
    if (status == cudaSuccess)
        return;
    std::fprintf(stderr, "%s: %s\n", call, cudaGetErrorString(status));
    std::exit(EXIT_FAILURE);
}

constexpr size_t MIB = size_t{1} << 20;

// Few enough blocks that several such kernels fit on any GPU at once.
constexpr int SMALL_GRID = 4;
constexpr int BLOCK = 128;

__device__ inline unsigned long long now_ns()
{
    unsigned long long time;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(time));
    return time;
}

__device__ inline void spin_for(unsigned microseconds)
{
    const unsigned long long end = now_ns() + 1000ULL * microseconds;
    while (now_ns() < end) {
    }
}

[[maybe_unused]] static __global__ void work(unsigned microseconds)
{
    spin_for(microseconds);
}

// Loads a kernel's code now, so that its first launch does not.
template <typename Kernel> void preload(Kernel kernel)
{
    cudaFuncAttributes attributes;
    CHECK(cudaFuncGetAttributes(&attributes, kernel));
}

inline int device_attribute(cudaDeviceAttr which)
{
    int value = 0;
    CHECK(cudaDeviceGetAttribute(&value, which, 0));
    return value;
}

inline std::vector<cudaStream_t> make_streams(size_t count, unsigned flags = cudaStreamNonBlocking)
{
    std::vector<cudaStream_t> streams(count);
    for (cudaStream_t &stream : streams)
        CHECK(cudaStreamCreateWithFlags(&stream, flags));
    return streams;
}

inline char *device_buffer(size_t bytes)
{
    char *buffer = nullptr;
    CHECK(cudaMalloc(&buffer, bytes));
    return buffer;
}

inline char *host_buffer(size_t bytes, bool pinned)
{
    static std::list<std::vector<char>> pageable;
    char *buffer = nullptr;
    if (pinned)
        CHECK(cudaMallocHost(&buffer, bytes));
    else
        buffer = pageable.emplace_back(bytes).data();
    std::memset(buffer, 1, bytes);
    return buffer;
}

inline void compute_on_host(unsigned microseconds)
{
    const auto end = std::chrono::steady_clock::now() + std::chrono::microseconds(microseconds);
    while (std::chrono::steady_clock::now() < end) {
    }
}

struct Sample {
    bool fixed = false;
    int kernels = 0;
    int copies = 0;
    int fills = 0;

    // Makes no CUDA call, so that a sample can still set CUDA's variables.
    Sample(int argc, char **argv)
    {
        fixed = argc == 2 && std::strcmp(argv[1], "fixed") == 0;
        if (argc > 1 && !fixed) {
            std::fprintf(stderr, "usage: %s [fixed]\n", argv[0]);
            std::exit(2);
        }
    }

    void launched()
    {
        CHECK(cudaGetLastError());
        kernels++;
    }

    void launch(cudaStream_t stream, unsigned microseconds, int grid = SMALL_GRID)
    {
        work<<<grid, BLOCK, 0, stream>>>(microseconds);
        launched();
    }

    void copy(cudaStream_t stream, void *to, const void *from, size_t bytes)
    {
        CHECK(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream));
        copies++;
    }

    int finish() const
    {
        CHECK(cudaDeviceSynchronize());
        std::printf("launched %d kernels, %d copies, %d fills\n", kernels, copies, fills);
        return EXIT_SUCCESS;
    }
};
