// Innocent: each kernel fills the GPU for many waves, so waiting between them loses next to
// nothing.
#include "sample.cuh"

int main(int argc, char **argv)
{
    Sample sample(argc, argv);
    const int wave = device_attribute(cudaDevAttrMultiProcessorCount) *
                     (device_attribute(cudaDevAttrMaxThreadsPerMultiProcessor) / BLOCK);
    for (cudaStream_t stream : make_streams(4)) {
        sample.launch(stream, 1000, 20 * wave);
        CHECK(cudaStreamSynchronize(stream));
    }
    return sample.finish();
}
