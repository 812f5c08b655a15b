// One block of either kernel takes over half of an SM's shared memory, so the second kernel finds
// no room although the first uses few threads.
#include "sample.cuh"

int main(int argc, char **argv)
{
    Sample sample(argc, argv);
    const auto streams = make_streams(2);
    const int sm_bytes = device_attribute(cudaDevAttrMaxSharedMemoryPerMultiprocessor);
    const int bytes = sm_bytes / 10 * (sample.fixed ? 4 : 6);
    CHECK(cudaFuncSetAttribute(work, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes));
    const int sms = device_attribute(cudaDevAttrMultiProcessorCount);
    for (cudaStream_t stream : streams) {
        work<<<sms, BLOCK, bytes, stream>>>(5000);
        sample.launched();
    }
    return sample.finish();
}
