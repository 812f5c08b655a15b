// One large upload, its kernel and one large download take turns.
#include "workloads.cuh"

constexpr int THREADS = 256;
constexpr size_t COUNT = 32 * MIB;

__global__ void transform(float *values)
{
    values[thread_in_grid()] = churn(values[thread_in_grid()], 300);
}

int main(int argc, char **argv)
{
    Sample sample(argc, argv);
    const size_t chunks = sample.fixed ? 16 : 1;
    const size_t count = COUNT / chunks;
    const size_t bytes = count * sizeof(float);
    const std::vector<cudaStream_t> streams = make_streams(4);
    char *host = host_buffer(COUNT * sizeof(float), true);
    auto *values = device_array<float>(COUNT);
    preload(transform);
    for (size_t chunk = 0; chunk < chunks; chunk++) {
        cudaStream_t stream = streams[chunk % streams.size()];
        sample.copy(stream, values + chunk * count, host + chunk * bytes, bytes);
        transform<<<count / THREADS, THREADS, 0, stream>>>(values + chunk * count);
        sample.launched();
        sample.copy(stream, host + chunk * bytes, values + chunk * count, bytes);
    }
    return sample.finish();
}
