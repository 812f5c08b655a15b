// Each stream waits for an event of the one before, although their work is independent.
#include "sample.cuh"

int main(int argc, char **argv)
{
    Sample sample(argc, argv);
    const auto streams = make_streams(4);
    cudaEvent_t done;
    CHECK(cudaEventCreateWithFlags(&done, cudaEventDisableTiming));
    for (cudaStream_t stream : streams) {
        if (!sample.fixed)
            CHECK(cudaStreamWaitEvent(stream, done));
        sample.launch(stream, 3000);
        CHECK(cudaEventRecord(done, stream));
    }
    return sample.finish();
}
