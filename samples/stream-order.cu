// Eight independent small kernels share one stream, and so leave most of the GPU unused.
#include "sample.cuh"

int main(int argc, char **argv)
{
    Sample sample(argc, argv);
    const auto streams = make_streams(sample.fixed ? 8 : 1);
    for (size_t job = 0; job < 8; job++)
        sample.launch(streams[job % streams.size()], 2000);
    return sample.finish();
}
