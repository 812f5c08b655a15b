// Allocates from two lines through one header's helpers. One of them does so in each step.
#include "../../samples/sample.cuh"
#include "leaky_buffer.cuh"

int main(int, char **argv)
{
    Sample sample(1, argv);
    cudaStream_t stream = make_streams(1)[0];
    Buffer<double> field(64 << 20);
    for (int step = 0; step < 40; step++) {
        Buffer<double> scratch(1 << 20); // leak
        sample.launch(stream, 2000);
        cudaStreamSynchronize(stream);
    }
    return sample.finish();
}
