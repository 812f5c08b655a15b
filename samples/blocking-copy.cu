// Each job's result comes back through cudaMemcpy, which returns only once it has arrived.
#include "sample.cuh"

int main(int argc, char **argv)
{
    Sample sample(argc, argv);
    const auto streams = make_streams(4, cudaStreamDefault);
    char *on_device = device_buffer(4 * MIB);
    char *on_host = host_buffer(4 * MIB, true);
    for (size_t job = 0; job < streams.size(); job++) {
        sample.launch(streams[job], 3000);
        if (sample.fixed) {
            sample.copy(streams[job], on_host + job * MIB, on_device + job * MIB, MIB);
        } else {
            CHECK(cudaMemcpy(on_host + job * MIB, on_device + job * MIB, MIB, cudaMemcpyDefault));
            sample.copies++;
        }
    }
    return sample.finish();
}
