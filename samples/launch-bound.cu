// Kernels that end sooner than the host can launch the next. A graph launches them all at once.
#include "sample.cuh"

int main(int argc, char **argv)
{
    Sample sample(argc, argv);
    cudaStream_t stream = make_streams(1)[0];
    if (sample.fixed)
        CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    for (int step = 0; step < 500; step++) {
        compute_on_host(15); // what a framework spends on each operator
        sample.launch(stream, 5);
    }
    if (sample.fixed) {
        cudaGraph_t graph;
        cudaGraphExec_t executable;
        CHECK(cudaStreamEndCapture(stream, &graph));
        CHECK(cudaGraphInstantiate(&executable, graph));
        CHECK(cudaGraphLaunch(executable, stream));
    }
    return sample.finish();
}
