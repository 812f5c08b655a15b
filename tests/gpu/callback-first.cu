// Each stream begins with a host function, which other profilers record without its stream.
#include "../../samples/sample.cuh"

static void CUDART_CB read_input(void * /*unused*/)
{
    compute_on_host(2000);
}

int main(int argc, char **argv)
{
    Sample sample(argc, argv);
    const auto streams = make_streams(4);
    preload(work);
    for (cudaStream_t stream : streams) {
        CHECK(cudaLaunchHostFunc(stream, read_input, nullptr));
        sample.launch(stream, 3000);
    }
    return sample.finish();
}
