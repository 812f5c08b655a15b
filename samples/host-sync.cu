// Independent jobs in four streams, but the host waits for each before it starts the next.
#include "sample.cuh"

int main(int argc, char **argv)
{
    Sample sample(argc, argv);
    const auto streams = make_streams(4);
    for (int round = 0; round < 2; round++) {
        for (cudaStream_t stream : streams) {
            sample.launch(stream, 2000);
            if (!sample.fixed)
                CHECK(cudaStreamSynchronize(stream));
        }
    }
    return sample.finish();
}
