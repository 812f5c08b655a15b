// A short kernel in the legacy default stream waits for all other streams, and they for it.
#include "sample.cuh"

int main(int argc, char **argv)
{
    Sample sample(argc, argv);
    const auto streams = make_streams(4, cudaStreamDefault);
    cudaStream_t bookkeeping = sample.fixed ? make_streams(1, cudaStreamDefault)[0] : nullptr;
    for (cudaStream_t stream : streams) {
        sample.launch(stream, 10000);
        sample.launch(bookkeeping, 20);
    }
    return sample.finish();
}
