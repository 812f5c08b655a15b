// Programs with CUDA graphs that no rule was written for.
#include "program.cuh"

static cudaGraphExec_t graph_of(cudaStream_t stream, unsigned *out, const unsigned *in)
{
    cudaGraph_t graph;
    cudaGraphExec_t instance;
    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    for (int i = 0; i < 4; i++)
        transform_in(stream, out, in, ROUNDS / 4);
    CHECK(cudaStreamEndCapture(stream, &graph));
    CHECK(cudaGraphInstantiate(&instance, graph));
    return instance;
}

// The second graph waits for the first. It reads the first one's result only if `is_fed`.
static Step two_graphs(bool changed, bool is_fed)
{
    const std::vector<unsigned *> data = several_filled(3);
    const std::vector<cudaStream_t> streams = make_streams(2);
    return
        [=, first = graph_of(streams[0], data[1], data[0]),
         second = graph_of(streams[1], data[2], data[is_fed ? 1 : 0]), done = make_events(1)[0]] {
            CHECK(cudaGraphLaunch(first, streams[0]));
            CHECK(cudaEventRecord(done, streams[0]));
            if (!changed)
                CHECK(cudaStreamWaitEvent(streams[1], done));
            CHECK(cudaGraphLaunch(second, streams[1]));
        };
}

PROGRAM(graph_chain, "graph-chain")
{
    return two_graphs(changed, true);
}

PROGRAM(graph_jobs, "graph-jobs")
{
    return two_graphs(changed, false);
}
