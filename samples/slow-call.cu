// A large graph is instantiated between launches, while the GPU runs dry.
#include "sample.cuh"

static cudaGraph_t make_graph()
{
    cudaGraph_t graph;
    CHECK(cudaGraphCreate(&graph, 0));
    unsigned microseconds = 1;
    void *arguments[] = {&microseconds};
    cudaKernelNodeParams parameters = {};
    parameters.func = reinterpret_cast<void *>(work);
    parameters.gridDim = dim3(1);
    parameters.blockDim = dim3(1);
    parameters.kernelParams = arguments;
    cudaGraphNode_t last = nullptr;
    for (int i = 0; i < 2000; i++) {
        cudaGraphNode_t before = last;
        CHECK(cudaGraphAddKernelNode(&last, graph, &before, before ? 1 : 0, &parameters));
    }
    return graph;
}

int main(int argc, char **argv)
{
    Sample sample(argc, argv);
    cudaStream_t stream = make_streams(1)[0];
    cudaGraph_t graph = make_graph();
    cudaGraphExec_t executable;
    for (int step = 0; step < 4; step++) {
        if (!sample.fixed || step == 0)
            CHECK(cudaGraphInstantiate(&executable, graph));
        sample.launch(stream, 1000);
    }
    return sample.finish();
}
