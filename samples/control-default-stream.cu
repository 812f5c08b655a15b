// Innocent: the legacy default stream does not fence streams that were created non-blocking.
#include "sample.cuh"

int main(int argc, char **argv)
{
    Sample sample(argc, argv);
    for (cudaStream_t stream : make_streams(4)) {
        sample.launch(stream, 50000);
        sample.launch(nullptr, 20);
    }
    return sample.finish();
}
