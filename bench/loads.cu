// Loads that the benchmarks call through ctypes. Each returns once its work is done.
#include "../samples/sample.cuh"

#include <chrono>

#define EXPORTED extern "C" __attribute__((visibility("default")))

constexpr int STREAMS = 4;
constexpr int GRAPH_KERNELS = 1000;

static __global__ void nothing()
{
}

static const std::vector<cudaStream_t> &streams()
{
    static const std::vector<cudaStream_t> all = make_streams(STREAMS);
    return all;
}

EXPORTED void launch_empty(int count)
{
    for (int i = 0; i < count; i++)
        nothing<<<1, 1, 0, streams()[0]>>>();
    CHECK(cudaDeviceSynchronize());
}

// In seconds, on the host, in a batch that no queue is too short for.
EXPORTED double time_launch()
{
    constexpr int BATCH = 128;
    const auto start = std::chrono::steady_clock::now();
    for (int i = 0; i < BATCH; i++)
        nothing<<<1, 1, 0, streams()[0]>>>();
    const std::chrono::duration<double> passed = std::chrono::steady_clock::now() - start;
    CHECK(cudaDeviceSynchronize());
    return passed.count() / BATCH;
}

EXPORTED void launch_short(int count)
{
    for (int i = 0; i < count; i++)
        work<<<SMALL_GRID, BLOCK, 0, streams()[0]>>>(10);
    CHECK(cudaDeviceSynchronize());
}

// Steps of small kernels over the streams, each ended by a synchronization.
EXPORTED void launch_steps(int count)
{
    for (int i = 1; i <= count; i++) {
        work<<<1 + i % 50, BLOCK, 0, streams()[i % STREAMS]>>>(1 + i % 10);
        if (i % 100 == 0)
            CHECK(cudaDeviceSynchronize());
    }
}

// A graph of empty kernels in each stream: more records a second than launches can make.
static void replay_graphs(int count, int stream_count)
{
    static cudaGraphExec_t graphs[STREAMS];
    for (int i = 0; i < STREAMS && !graphs[STREAMS - 1]; i++) {
        cudaGraph_t graph;
        CHECK(cudaStreamBeginCapture(streams()[i], cudaStreamCaptureModeGlobal));
        for (int kernel = 0; kernel < GRAPH_KERNELS; kernel++)
            nothing<<<1, 1, 0, streams()[i]>>>();
        CHECK(cudaStreamEndCapture(streams()[i], &graph));
        CHECK(cudaGraphInstantiate(&graphs[i], graph, 0));
    }
    for (int i = 0; i < count / GRAPH_KERNELS; i++)
        CHECK(cudaGraphLaunch(graphs[i % stream_count], streams()[i % stream_count]));
    CHECK(cudaDeviceSynchronize());
}

EXPORTED void launch_storm(int count)
{
    replay_graphs(count, STREAMS);
}

EXPORTED void launch_chain(int count)
{
    replay_graphs(count, 1);
}

EXPORTED size_t used_device_bytes()
{
    size_t free = 0;
    size_t total = 0;
    CHECK(cudaMemGetInfo(&free, &total));
    return total - free;
}

// Many short blocks that poll the clock, which tracing stretches most.
EXPORTED void launch_blocks(int count)
{
    work<<<count, 256, 0, streams()[0]>>>(40);
    CHECK(cudaDeviceSynchronize());
}
