// A long kernel needs a small upload, which queues behind another stream's large one.
#include "sample.cuh"

int main(int argc, char **argv)
{
    Sample sample(argc, argv);
    const auto streams = make_streams(2);
    const size_t large = 256 * MIB;
    char *on_device = device_buffer(large + MIB);
    char *on_host = host_buffer(large + MIB, true);
    preload(work);
    if (!sample.fixed)
        sample.copy(streams[0], on_device, on_host, large);
    sample.copy(streams[1], on_device + large, on_host + large, MIB);
    if (sample.fixed)
        sample.copy(streams[0], on_device, on_host, large);
    sample.launch(streams[1], 6000);
    return sample.finish();
}
