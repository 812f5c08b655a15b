// A light kernel sets every SM up for little shared memory. A second kernel would fit beside it,
// but needs another set-up, and an SM must be empty to change that.
#include "sample.cuh"

__global__ void tiled(unsigned microseconds)
{
    spin_for(microseconds);
}

int main(int argc, char **argv)
{
    Sample sample(argc, argv);
    const auto streams = make_streams(2);
    const int bytes = device_attribute(cudaDevAttrMaxSharedMemoryPerMultiprocessor) / 3 * 2;
    CHECK(cudaFuncSetAttribute(tiled, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes));
    preload(tiled);
    if (sample.fixed)
        CHECK(cudaFuncSetAttribute(work, cudaFuncAttributePreferredSharedMemoryCarveout,
                                   cudaSharedmemCarveoutMaxShared));
    const int sms = device_attribute(cudaDevAttrMultiProcessorCount);
    sample.launch(streams[0], 5000, sms);
    tiled<<<sms, BLOCK, bytes, streams[1]>>>(5000);
    sample.launched();
    return sample.finish();
}
