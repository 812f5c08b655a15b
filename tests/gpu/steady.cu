// steady COUNT MICROSECONDS: launches kernels back to back.
#include "../../samples/sample.cuh"

int main(int argc, char **argv)
{
    if (argc < 3)
        return 2;
    Sample sample(1, argv);
    const long count = std::strtol(argv[1], nullptr, 10);
    const auto microseconds = static_cast<unsigned>(std::strtoul(argv[2], nullptr, 10));
    cudaStream_t stream = make_streams(1)[0];
    for (long i = 0; i < count; i++)
        sample.launch(stream, microseconds);
    return sample.finish();
}
