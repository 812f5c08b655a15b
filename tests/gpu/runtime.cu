// What tests/double/live.c needs to run on a GPU.
#include "../../samples/sample.cuh"

#include <cuda_profiler_api.h>
#include <nvtx3/nvToolsExtCudaRt.h>

extern "C" {
#include "../double/runtime.h"
#include "../double/steps.h"

const step platform_steps[1] = {};
const size_t platform_step_count = 0;
}

static __global__ void write_to(int *address)
{
    *address = 1;
}

void runtime_start()
{
    preload(work);
    preload(write_to);
}

void runtime_launch()
{
    work<<<1, 1>>>(1);
}

void runtime_synchronize(int microseconds)
{
    constexpr unsigned LONG_ENOUGH = 20000000;
    if (microseconds)
        work<<<1, 1>>>(microseconds < 0 ? LONG_ENOUGH : microseconds);
    cudaStreamSynchronize(nullptr);
}

int runtime_fault()
{
    write_to<<<1, 1>>>(nullptr);
    return cudaDeviceSynchronize();
}

void runtime_reset()
{
    CHECK(cudaDeviceReset());
}

void runtime_profile(bool starts)
{
    CHECK(starts ? cudaProfilerStart() : cudaProfilerStop());
}

void runtime_name_stream(const char *name)
{
    nvtxNameCudaStreamA(nullptr, name);
}
