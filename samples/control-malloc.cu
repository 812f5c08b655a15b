// Innocent: cudaMalloc between launches takes a moment, but does not wait for running kernels.
#include "sample.cuh"

int main(int argc, char **argv)
{
    Sample sample(argc, argv);
    for (cudaStream_t stream : make_streams(4)) {
        device_buffer(4 * MIB);
        sample.launch(stream, 60000);
    }
    return sample.finish();
}
