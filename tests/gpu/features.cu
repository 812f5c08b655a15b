// Less common ways to launch, each in an NVTX range of its name.
#include "../../samples/workloads.cuh"

#include <thread>

#include <cuda_profiler_api.h>
#include <nvtx3/nvToolsExtCudaRt.h>

constexpr int REPLAYS = 4;

template <int Name> __global__ void node(unsigned microseconds)
{
    spin_for(microseconds);
}

__global__ void lets_next_start(unsigned microseconds)
{
#if __CUDA_ARCH__ >= 900
    cudaTriggerProgrammaticLaunchCompletion();
#endif
    spin_for(microseconds);
}

// One kernel, then a short and a long one side by side, and then one that needs both.
static cudaGraph_t capture_diamond(cudaStream_t main, cudaStream_t side)
{
    cudaEvent_t event;
    cudaGraph_t graph;
    CHECK(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
    CHECK(cudaStreamBeginCapture(main, cudaStreamCaptureModeGlobal));
    node<0><<<1, BLOCK, 0, main>>>(500);
    CHECK(cudaEventRecord(event, main));
    CHECK(cudaStreamWaitEvent(side, event));
    node<1><<<1, BLOCK, 0, main>>>(500);
    node<2><<<1, BLOCK, 0, side>>>(1500);
    CHECK(cudaEventRecord(event, side));
    CHECK(cudaStreamWaitEvent(main, event));
    node<3><<<1, BLOCK, 0, main>>>(500);
    CHECK(cudaStreamEndCapture(main, &graph));
    return graph;
}

static void replay(Sample &sample, cudaGraph_t graph, cudaStream_t stream)
{
    cudaGraphExec_t instance;
    CHECK(cudaGraphInstantiate(&instance, graph));
    for (int i = 0; i < REPLAYS; i++)
        CHECK(cudaGraphLaunch(instance, stream));
    sample.kernels += 4 * REPLAYS;
    sample.launch(stream, 500);
}

static void launch_with(Sample &sample, cudaLaunchAttribute attribute, cudaStream_t stream,
                        unsigned grid, void (*kernel)(unsigned) = work)
{
    const cudaLaunchConfig_t config = {grid, BLOCK, 0, stream, &attribute, 1};
    CHECK(cudaLaunchKernelEx(&config, kernel, 500));
    sample.launched();
}

template <typename Issue> static void in_range(const char *name, Issue issue)
{
    nvtxRangePushA(name);
    milliseconds_for(issue);
    nvtxRangePop();
}

static void launch_from_threads(Sample &sample)
{
    const auto launch = [] {
        for (int i = 0; i < 3; i++)
            work<<<SMALL_GRID, BLOCK, 0, cudaStreamPerThread>>>(5000);
        CHECK(cudaStreamSynchronize(cudaStreamPerThread));
        work<<<SMALL_GRID, BLOCK, 0, cudaStreamPerThread>>>(1000);
    };
    std::thread other(launch);
    launch();
    other.join();
    sample.kernels += 8;
}

int main(int argc, char **argv)
{
    Sample sample(argc, argv);
    const auto streams = make_streams(3);
    nvtxNameCudaStreamA(streams[2], "replays");
    for (auto *kernel : {work, lets_next_start, node<0>, node<1>, node<2>, node<3>, node<4>})
        preload(kernel);
    const auto sms = static_cast<unsigned>(device_attribute(cudaDevAttrMultiProcessorCount));
    const auto wave = sms * device_attribute(cudaDevAttrMaxThreadsPerMultiProcessor) / BLOCK;

    sample.launch(streams[0], 100);
    cudaGraph_t diamond = capture_diamond(streams[0], streams[1]);
    CHECK(cudaProfilerStart());
    in_range("graph", [&] { replay(sample, diamond, streams[2]); });
    CHECK(cudaProfilerStop());
    in_range("child graph", [&] {
        cudaGraph_t parent;
        cudaGraphNode_t child;
        CHECK(cudaGraphCreate(&parent, 0));
        CHECK(cudaGraphAddChildGraphNode(&child, parent, nullptr, 0, diamond));
        replay(sample, parent, streams[2]);
    });
    in_range("per-thread", [&] { launch_from_threads(sample); });
    in_range("cooperative", [&] {
        sample.launch(streams[0], 2000, static_cast<int>(sms));
        launch_with(sample, {cudaLaunchAttributeCooperative, {}, {.cooperative = 1}}, streams[1],
                    wave, node<4>);
    });
    in_range("stream-ordered", [&] {
        for (int job = 0; job < 6; job++) {
            void *scratch = nullptr;
            CHECK(cudaMallocAsync(&scratch, MIB, streams[job % 2]));
            sample.launch(streams[job % 2], 5000);
            CHECK(cudaFreeAsync(scratch, streams[job % 2]));
        }
    });
    if (device_attribute(cudaDevAttrComputeCapabilityMajor) < 9)
        return sample.finish();
    in_range("dependent", [&] {
        lets_next_start<<<1, BLOCK, 0, streams[0]>>>(2000);
        sample.launched();
        launch_with(sample,
                    {cudaLaunchAttributeProgrammaticStreamSerialization,
                     {},
                     {.programmaticStreamSerializationAllowed = 1}},
                    streams[0], 1);
    });
    in_range("cluster", [&] {
        launch_with(sample, {cudaLaunchAttributeClusterDimension, {}, {.clusterDim = {4, 1, 1}}},
                    streams[0], wave / 4 * 4);
    });
    return sample.finish();
}
