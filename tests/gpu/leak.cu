// leak STEPS MIB: allocates in each step, and never frees. It ends when the GPU refuses.
#include "../../samples/sample.cuh"

int main(int argc, char **argv)
{
    if (argc < 3)
        return 2;
    Sample sample(1, argv);
    const long steps = std::strtol(argv[1], nullptr, 10);
    const size_t bytes = std::strtoul(argv[2], nullptr, 10) << 20;
    cudaStream_t stream = make_streams(1)[0];
    for (long step = 0; step < steps; step++) {
        void *scratch = nullptr;
        if (cudaMalloc(&scratch, bytes) != cudaSuccess) // leak
            return 1;
        sample.launch(stream, 2000);
        cudaStreamSynchronize(stream);
    }
    return sample.finish();
}
