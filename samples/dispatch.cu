// Hundreds of tiny kernels are queued in good time, and the GPU still idles between each two.
// The fixed variant does the same work in one kernel.
#include "sample.cuh"

int main(int argc, char **argv)
{
    Sample sample(argc, argv);
    cudaStream_t stream = make_streams(1)[0];
    const unsigned steps = 800;
    const unsigned step_us = 3;
    sample.launch(stream, 8000); // the host gets ahead meanwhile
    if (sample.fixed)
        sample.launch(stream, steps * step_us);
    else
        for (unsigned step = 0; step < steps; step++)
            sample.launch(stream, step_us);
    return sample.finish();
}
