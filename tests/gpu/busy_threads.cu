// busy_threads THREADS SECONDS [capture]: each thread adds to its own counter, by plain launches or
// by graphs that it captures again and again. Fails unless every addition arrived.
#include "../../samples/sample.cuh"

#include <chrono>
#include <thread>

namespace
{

constexpr int ROUND_LAUNCHES = 200;

__global__ void add_one(unsigned long long *counter)
{
    ++*counter;
}

void launch_round(cudaStream_t stream, unsigned long long *counter)
{
    for (int i = 0; i < ROUND_LAUNCHES; i++)
        add_one<<<1, 1, 0, stream>>>(counter);
}

void capture_round(cudaStream_t stream, unsigned long long *counter, cudaStreamCaptureMode mode)
{
    cudaGraph_t graph;
    cudaGraphExec_t ready;
    CHECK(cudaStreamBeginCapture(stream, mode));
    launch_round(stream, counter);
    CHECK(cudaStreamEndCapture(stream, &graph));
    CHECK(cudaGraphInstantiate(&ready, graph));
    CHECK(cudaGraphLaunch(ready, stream));
    CHECK(cudaStreamSynchronize(stream));
    CHECK(cudaGraphExecDestroy(ready));
    CHECK(cudaGraphDestroy(graph));
}

} // namespace

int main(int argc, char **argv)
{
    if (argc < 3)
        return 2;
    const size_t count = std::strtoul(argv[1], nullptr, 10);
    const bool captures = argc > 3;
    // PyTorch captures in the global mode, in which no other thread may synchronize.
    const auto mode = count > 1 ? cudaStreamCaptureModeThreadLocal : cudaStreamCaptureModeGlobal;
    const auto streams = make_streams(static_cast<int>(count));
    unsigned long long *counters;
    CHECK(cudaMalloc(&counters, count * sizeof *counters));
    CHECK(cudaMemset(counters, 0, count * sizeof *counters));
    CHECK(cudaDeviceSynchronize());

    const auto end =
        std::chrono::steady_clock::now() + std::chrono::seconds(std::strtol(argv[2], nullptr, 10));
    std::vector<unsigned long long> issued(count);
    std::vector<std::thread> threads(count);
    for (size_t i = 0; i < count; i++)
        threads[i] = std::thread([&, i] {
            for (; std::chrono::steady_clock::now() < end; issued[i] += ROUND_LAUNCHES) {
                if (captures && i % 2 == 0)
                    capture_round(streams[i], counters + i, mode);
                else
                    launch_round(streams[i], counters + i);
                CHECK(cudaStreamSynchronize(streams[i]));
            }
        });
    for (auto &thread : threads)
        thread.join();

    std::vector<unsigned long long> arrived(count);
    CHECK(cudaMemcpy(arrived.data(), counters, count * sizeof *counters, cudaMemcpyDeviceToHost));
    return arrived == issued ? 0 : 1;
}
