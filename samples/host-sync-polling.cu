// A loop that polls an event holds the thread just as a synchronization does.
#include "sample.cuh"

int main(int argc, char **argv)
{
    Sample sample(argc, argv);
    const auto streams = make_streams(4);
    cudaEvent_t done;
    CHECK(cudaEventCreateWithFlags(&done, cudaEventDisableTiming));
    for (cudaStream_t stream : streams) {
        sample.launch(stream, 3000);
        CHECK(cudaEventRecord(done, stream));
        while (!sample.fixed && cudaEventQuery(done) == cudaErrorNotReady) {
        }
    }
    return sample.finish();
}
