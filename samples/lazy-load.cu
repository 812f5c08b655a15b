// Each kernel's code is loaded at its first launch, and loading waits for all running kernels.
#include "sample.cuh"

template <int Stage> __global__ void stage(unsigned microseconds)
{
    spin_for(microseconds + Stage);
}

int main(int argc, char **argv)
{
    Sample sample(argc, argv);
    setenv("CUDA_MODULE_LOADING", sample.fixed ? "EAGER" : "LAZY", 1);
    const auto streams = make_streams(4);
    void (*const stages[])(unsigned) = {stage<0>, stage<1>, stage<2>, stage<3>};
    for (size_t job = 0; job < streams.size(); job++) {
        stages[job]<<<SMALL_GRID, BLOCK, 0, streams[job]>>>(3000);
        sample.launched();
    }
    return sample.finish();
}
