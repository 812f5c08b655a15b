// rotation SECONDS [graph]: launches four kernels in turn, and with `graph` a fifth from a graph.
#include "../../samples/sample.cuh"

#include <chrono>

namespace
{

constexpr int BLOCKS = 64;
constexpr int THREADS = 128;
constexpr int ROUNDS = 8000;

template <int Addend> __global__ void iterate(float *values)
{
    float value = values[threadIdx.x];
    for (int round = 0; round < ROUNDS; round++)
        value = value * 0.999F + Addend;
    if (!blockIdx.x)
        values[threadIdx.x] = value;
}

cudaGraphExec_t capture(cudaStream_t stream, float *values)
{
    cudaGraph_t graph;
    cudaGraphExec_t ready;
    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    iterate<0><<<BLOCKS, THREADS, 0, stream>>>(values);
    CHECK(cudaStreamEndCapture(stream, &graph));
    CHECK(cudaGraphInstantiate(&ready, graph));
    CHECK(cudaGraphDestroy(graph));
    return ready;
}

} // namespace

int main(int argc, char **argv)
{
    if (argc < 2)
        return 2;
    cudaStream_t stream = make_streams(1)[0];
    float *values;
    CHECK(cudaMalloc(&values, THREADS * sizeof *values));
    cudaGraphExec_t graph = argc > 2 ? capture(stream, values) : nullptr;
    const auto end =
        std::chrono::steady_clock::now() + std::chrono::seconds(std::strtol(argv[1], nullptr, 10));
    while (std::chrono::steady_clock::now() < end) {
        for (auto *kernel : {iterate<1>, iterate<2>, iterate<3>, iterate<4>})
            kernel<<<BLOCKS, THREADS, 0, stream>>>(values);
        if (graph)
            CHECK(cudaGraphLaunch(graph, stream));
        CHECK(cudaStreamSynchronize(stream));
    }
}
