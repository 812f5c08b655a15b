// 32 streams share 8 hardware queues, in which a waiting kernel holds up those of other streams.
#include "sample.cuh"

int main(int argc, char **argv)
{
    Sample sample(argc, argv);
    setenv("CUDA_DEVICE_MAX_CONNECTIONS", sample.fixed ? "32" : "8", 1);
    for (cudaStream_t stream : make_streams(32))
        for (int step = 0; step < 3; step++)
            sample.launch(stream, 10000, 1);
    return sample.finish();
}
