// Preparing each batch takes the host longer than the GPU needs for it.
#include "sample.cuh"

int main(int argc, char **argv)
{
    Sample sample(argc, argv);
    cudaStream_t stream = make_streams(1)[0];
    const int batches = 6;
    const unsigned preparation_us = 5000;
    if (sample.fixed)
        compute_on_host(batches * preparation_us);
    for (int batch = 0; batch < batches; batch++) {
        if (!sample.fixed)
            compute_on_host(preparation_us);
        sample.launch(stream, 1500);
    }
    return sample.finish();
}
