// CUDA_LAUNCH_BLOCKING, left over from debugging, makes every launch wait for its kernel.
#include "sample.cuh"

int main(int argc, char **argv)
{
    Sample sample(argc, argv);
    setenv("CUDA_LAUNCH_BLOCKING", sample.fixed ? "0" : "1", 1);
    for (cudaStream_t stream : make_streams(4))
        sample.launch(stream, 3000);
    return sample.finish();
}
