// Leaves room for one block. Each step asks for another, is refused, frees its cache and asks
// again.
#include "../../samples/sample.cuh"

int main(int argc, char **argv)
{
    Sample sample(argc, argv);
    cudaStream_t stream = make_streams(1)[0];
    sample.launch(stream, 10);
    size_t free_bytes = 0;
    size_t total_bytes = 0;
    CHECK(cudaMemGetInfo(&free_bytes, &total_bytes));
    const size_t block_bytes = free_bytes / 5 * 3;
    void *cached = device_buffer(block_bytes);
    for (int step = 0; step < 20; step++) {
        sample.launch(stream, 1000);
        void *block = nullptr;
        if (cudaMalloc(&block, block_bytes) != cudaSuccess) {
            cudaGetLastError();
            CHECK(cudaFree(cached));
            CHECK(cudaMalloc(&block, block_bytes));
        }
        cached = block;
    }
    return sample.finish();
}
