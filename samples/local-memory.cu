// The first launch of a kernel with a large stack drains the GPU, to grow every thread's stack.
#include "sample.cuh"

constexpr unsigned TABLE = 1024;

__global__ void deep_stack(unsigned microseconds, unsigned *out)
{
    volatile unsigned table[TABLE];
    for (unsigned i = 0; i < TABLE; i++)
        table[i] = i * microseconds;
    spin_for(microseconds);
    *out = table[now_ns() % TABLE];
}

int main(int argc, char **argv)
{
    Sample sample(argc, argv);
    const auto streams = make_streams(2);
    auto *out = reinterpret_cast<unsigned *>(device_buffer(sizeof(unsigned)));
    preload(deep_stack);
    if (sample.fixed)
        CHECK(cudaDeviceSetLimit(cudaLimitStackSize, 2 * sizeof(unsigned) * TABLE));
    sample.launch(streams[0], 20000);
    deep_stack<<<SMALL_GRID, BLOCK, 0, streams[1]>>>(20000, out);
    sample.launched();
    return sample.finish();
}
