// Native loads whose pace the launches set, for tracer_share.py. Each line of input is a load and a
// count, and the answer is the seconds that it took.
#include "../samples/sample.cuh"

#include <chrono>
#include <iostream>
#include <map>
#include <nvtx3/nvToolsExt.h>
#include <string>

constexpr int VALUES = 1024;

static float *values;
static float *pinned;
static cudaStream_t stream;
static cudaEvent_t event;

static __global__ void nothing()
{
}

static __global__ void scale(float *to, const float *from, float factor)
{
    to[threadIdx.x] = factor * from[threadIdx.x];
}

static void empty(int)
{
    nothing<<<1, 1, 0, stream>>>();
}

static void arguments(int turn)
{
    scale<<<1, BLOCK, 0, stream>>>(values + BLOCK, values, static_cast<float>(turn % 2));
}

static void mixed(int turn)
{
    CHECK(cudaMemcpyAsync(values, pinned, BLOCK, cudaMemcpyHostToDevice, stream));
    for (int i = 0; i < 4; i++)
        arguments(turn);
    CHECK(cudaEventRecord(event, stream));
    CHECK(cudaMemsetAsync(values, 0, BLOCK, stream));
}

static void waits(int turn)
{
    for (int i = 0; i < 8; i++)
        arguments(turn);
    CHECK(cudaStreamSynchronize(stream));
}

// NOLINTNEXTLINE(misc-no-recursion): it makes stacks of many depths for the agent to unwind
static __attribute__((noinline)) void deep(int turn)
{
    if (turn % 24)
        deep(turn - 1);
    else
        arguments(turn);
    asm volatile("" ::: "memory");
}

static void ranges(int turn)
{
    nvtxRangePushA("operator");
    arguments(turn);
    nvtxRangePop();
}

int main()
{
    const std::map<std::string, void (*)(int)> loads = {{"empty", empty}, {"arguments", arguments},
                                                        {"mixed", mixed}, {"waits", waits},
                                                        {"deep", deep},   {"ranges", ranges}};
    CHECK(cudaMalloc(&values, VALUES * sizeof(float)));
    CHECK(cudaMallocHost(&pinned, VALUES * sizeof(float)));
    CHECK(cudaStreamCreate(&stream));
    CHECK(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
    std::string name;
    for (int count = 0; std::cin >> name >> count;) {
        const auto load = loads.at(name);
        nvtxRangePushA(name.c_str());
        const auto start = std::chrono::steady_clock::now();
        for (int turn = 0; turn < count; turn++)
            load(turn);
        CHECK(cudaDeviceSynchronize());
        const std::chrono::duration<double> passed = std::chrono::steady_clock::now() - start;
        nvtxRangePop();
        std::cout << "= " << passed.count() << std::endl;
    }
}
