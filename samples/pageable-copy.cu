// cudaMemcpyAsync into ordinary memory is not asynchronous: it returns when the copy has ended.
#include "sample.cuh"

int main(int argc, char **argv)
{
    Sample sample(argc, argv);
    const auto streams = make_streams(4);
    const size_t bytes = 4 * MIB;
    char *on_device = device_buffer(4 * bytes);
    char *on_host = host_buffer(4 * bytes, sample.fixed);
    for (size_t job = 0; job < streams.size(); job++) {
        sample.launch(streams[job], 3000);
        sample.copy(streams[job], on_host + job * bytes, on_device + job * bytes, bytes);
    }
    return sample.finish();
}
