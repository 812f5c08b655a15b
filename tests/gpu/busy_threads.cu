// busy_threads THREADS SECONDS [capture|vary]: each thread adds to its own counter, by plain
// launches, by graphs that it captures again and again, or by ever new kernels. Fails unless every
// addition arrived.
#include "../../samples/sample.cuh"

#include <chrono>
#include <string>
#include <thread>
#include <utility>

namespace
{

constexpr int ROUND_LAUNCHES = 200;
constexpr int VARIANTS = 60;

template <int Variant> __global__ void add_one(unsigned long long *counter)
{
    ++*counter;
}

template <int... Variant> auto kernel_of(size_t at, std::integer_sequence<int, Variant...> /*all*/)
{
    void (*const kernels[])(unsigned long long *) = {add_one<Variant>...};
    return kernels[at % VARIANTS];
}

void launch_round(cudaStream_t stream, unsigned long long *counter, size_t variant = 0)
{
    auto *kernel = kernel_of(variant, std::make_integer_sequence<int, VARIANTS>());
    for (int i = 0; i < ROUND_LAUNCHES; i++)
        kernel<<<1, 1, 0, stream>>>(counter);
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
    const std::string how = argc > 3 ? argv[3] : "";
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
                if (how == "capture" && i % 2 == 0)
                    capture_round(streams[i], counters + i, mode);
                else
                    launch_round(streams[i], counters + i,
                                 how == "vary" ? issued[i] / ROUND_LAUNCHES : 0);
                CHECK(cudaStreamSynchronize(streams[i]));
            }
        });
    for (auto &thread : threads)
        thread.join();

    std::vector<unsigned long long> arrived(count);
    CHECK(cudaMemcpy(arrived.data(), counters, count * sizeof *counters, cudaMemcpyDeviceToHost));
    return arrived == issued ? 0 : 1;
}
