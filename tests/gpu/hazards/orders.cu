// Work whose times do not show its order.
#include "hazard.cuh"

__global__ static void dependent_stage(unsigned *out, const unsigned *in)
{
    const size_t i = size_t{blockIdx.x} * THREADS + threadIdx.x;
#if __CUDA_ARCH__ >= 900
    cudaGridDependencySynchronize();
    cudaTriggerProgrammaticLaunchCompletion();
#endif
    out[i] = scramble(in[i] + out[i], ROUNDS / 4);
}

// Each stage starts long before the one that feeds it has ended.
PROGRAM(dependent_launch, "dependent-launch")
{
    return [=, data = several_filled(13), streams = make_streams(2)] {
        cudaLaunchAttribute early = {cudaLaunchAttributeProgrammaticStreamSerialization};
        early.val.programmaticStreamSerializationAllowed = 1;
        for (size_t i = 0; i + 1 < data.size(); i++) {
            const cudaLaunchConfig_t config = {GRID,   THREADS, 0, streams[changed ? i % 2 : 0],
                                               &early, 1};
            CHECK(cudaLaunchKernelEx(&config, dependent_stage, data[i + 1],
                                     static_cast<const unsigned *>(data[i])));
        }
    };
}

__global__ static void advance_half(unsigned *values, int half, int rounds)
{
    EACH_INDEX(i, COUNT / 2)
    values[half * COUNT / 2 + i] = scramble(values[half * COUNT / 2 + i], rounds);
}

// Two streams write the halves of one buffer side by side, and a third needs both.
PROGRAM(two_writers, "two-writers")
{
    return [=, data = apart(), sum = apart(), streams = make_streams(3), done = make_events(2)] {
        for (size_t half = 0; half < 2; half++) {
            advance_half<<<GRID, THREADS, 0, streams[half]>>>(data, static_cast<int>(half),
                                                              half == 0 ? ROUNDS : ROUNDS / 10);
            CHECK(cudaEventRecord(done[half], streams[half]));
        }
        CHECK(cudaStreamWaitEvent(streams[2], done[1]));
        if (!changed)
            CHECK(cudaStreamWaitEvent(streams[2], done[0]));
        transform_in(streams[2], sum, data);
    };
}

static void CUDART_CB count_up(void *counter)
{
    ++*static_cast<int *>(counter);
}

// A graph's host function leaves no record. The host passes on what it has counted.
PROGRAM(graph_callback, "graph-callback")
{
    static int counter;
    const std::vector<cudaStream_t> streams = make_streams(2);
    unsigned *data = apart();
    cudaGraph_t graph;
    cudaGraphExec_t instance;
    CHECK(cudaStreamBeginCapture(streams[0], cudaStreamCaptureModeGlobal));
    advancing(data)(streams[0]);
    CHECK(cudaLaunchHostFunc(streams[0], count_up, &counter));
    CHECK(cudaStreamEndCapture(streams[0], &graph));
    CHECK(cudaGraphInstantiate(&instance, graph));
    return [=, sum = apart(), in = apart()] {
        CHECK(cudaGraphLaunch(instance, streams[0]));
        if (!changed)
            CHECK(cudaStreamSynchronize(streams[0]));
        transform_in(streams[1], sum, in, ROUNDS + counter);
    };
}

// The source of the copy is not mapped while it is captured.
PROGRAM(graph_allocation, "graph-allocation")
{
    const std::vector<cudaStream_t> streams = make_streams(2);
    unsigned *data = apart();
    unsigned *scratch = nullptr;
    cudaGraph_t graph;
    cudaGraphExec_t instance;
    CHECK(cudaStreamBeginCapture(streams[0], cudaStreamCaptureModeGlobal));
    CHECK(cudaMallocAsync(&scratch, COUNT * sizeof *data, streams[0]));
    CHECK(cudaMemcpyAsync(scratch, data, COUNT * sizeof *data, cudaMemcpyDefault, streams[0]));
    advancing(scratch)(streams[0]);
    CHECK(cudaMemcpyAsync(data, scratch, COUNT * sizeof *data, cudaMemcpyDefault, streams[0]));
    CHECK(cudaFreeAsync(scratch, streams[0]));
    CHECK(cudaStreamEndCapture(streams[0], &graph));
    CHECK(cudaGraphInstantiate(&instance, graph));
    return take_turns(
        changed, [=](cudaStream_t stream) { CHECK(cudaGraphLaunch(instance, stream)); },
        [=, sum = apart()](cudaStream_t stream) { transform_in(stream, sum, data); });
}
