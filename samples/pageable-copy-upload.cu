// An upload from ordinary memory holds the thread while the driver stages it, and is slow.
#include "sample.cuh"

int main(int argc, char **argv)
{
    Sample sample(argc, argv);
    const auto streams = make_streams(2);
    const size_t bytes = 32 * MIB;
    char *on_device = device_buffer(2 * bytes);
    char *on_host = host_buffer(2 * bytes, sample.fixed);
    for (size_t job = 0; job < 6; job++) {
        const size_t slot = job % 2;
        sample.copy(streams[slot], on_device + slot * bytes, on_host + slot * bytes, bytes);
        sample.launch(streams[slot], 2000);
    }
    return sample.finish();
}
