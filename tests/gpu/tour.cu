// Uses a little of everything that the agent records, with values that the checks can recognize.
#include "../../samples/sample.cuh"

#include <thread>

#include <nvtx3/nvToolsExt.h>

namespace geometry
{
template <typename Number> __global__ void scale(Number *values, Number factor)
{
    __shared__ Number tile[512];
    const unsigned thread = threadIdx.y * blockDim.x + threadIdx.x;
    tile[thread] = values[thread];
    __syncthreads();
    values[thread] = tile[63 - thread] * factor;
}
} // namespace geometry

static void CUDART_CB notice(void * /*unused*/)
{
    compute_on_host(300);
}

int main(int argc, char **argv)
{
    Sample sample(argc, argv);
    nvtxRangePushA("set-up");
    int lowest = 0;
    int highest = 0;
    CHECK(cudaDeviceGetStreamPriorityRange(&lowest, &highest));
    cudaStream_t urgent;
    CHECK(cudaStreamCreateWithPriority(&urgent, cudaStreamNonBlocking, highest));
    cudaStream_t plain = make_streams(1, cudaStreamDefault)[0];
    cudaEvent_t ready;
    CHECK(cudaEventCreate(&ready));
    char *on_device = device_buffer(2 * MIB);
    char *pinned = host_buffer(MIB, true);
    char *pageable = host_buffer(MIB, false);
    preload(work);
    preload(geometry::scale<float>);
    CHECK(cudaMemset(on_device, 0, 2 * MIB));
    sample.fills++;
    CHECK(cudaDeviceSynchronize());
    nvtxRangePop();

    for (int step = 0; step < 3; step++) {
        nvtxRangePushA("step");
        sample.copy(plain, on_device, pinned, MIB);
        sample.launch(plain, 1000);
        CHECK(cudaEventRecord(ready, plain));
        CHECK(cudaStreamWaitEvent(urgent, ready));
        geometry::scale<<<dim3(3, 2, 1), dim3(16, 4, 1), 4096, urgent>>>(
            reinterpret_cast<float *>(on_device), 2.0F);
        sample.launched();
        sample.copy(urgent, on_device + MIB, on_device, MIB);
        sample.copy(urgent, pageable, on_device, MIB);
        nvtxRangePop();
    }

    const nvtxRangeId_t ending = nvtxRangeStartW(L"fin d'\u00e9tape");
    std::thread([&] {
        sample.launch(cudaStreamPerThread, 500);
        CHECK(cudaStreamSynchronize(cudaStreamPerThread));
    }).join();
    sample.launch(plain, 500);
    sample.copy(plain, on_device, pageable, MIB);
    sample.launch(plain, 500);
    sample.copy(plain, on_device, pageable, 1024);
    CHECK(cudaLaunchHostFunc(plain, notice, nullptr));
    CHECK(cudaEventRecord(ready, plain));
    CHECK(cudaEventSynchronize(ready));
    sample.launch(urgent, 1000);
    CHECK(cudaFreeHost(pinned));
    sample.launch(plain, 500);
    CHECK(cudaMemcpy(on_device, pageable, 1024, cudaMemcpyHostToDevice));
    sample.copies++;
    sample.launch(urgent, 500);
    nvtxRangeEnd(ending);
    return sample.finish();
}
