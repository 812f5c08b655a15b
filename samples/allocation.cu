// Each job frees its scratch buffer at once, and cudaFree waits for all running kernels.
#include "sample.cuh"

int main(int argc, char **argv)
{
    Sample sample(argc, argv);
    const auto streams = make_streams(4);
    std::vector<char *> scratch;
    for (size_t job = 0; job < streams.size(); job++)
        scratch.push_back(device_buffer(16 * MIB));
    for (size_t job = 0; job < streams.size(); job++) {
        sample.launch(streams[job], 3000);
        if (!sample.fixed)
            CHECK(cudaFree(scratch[job]));
    }
    return sample.finish();
}
