// How much does tracing stretch a kernel, by its launch? Times each launch on the GPU's own clock,
// which is the same traced or not. Prints: blocks, threads, microseconds for a block, blocks per
// SM, nanoseconds for the kernel.
#include "../samples/workloads.cuh"

#include <algorithm>

__global__ void spin(unsigned microseconds)
{
    if (microseconds)
        spin_for(microseconds);
}

static long long median_ns(int blocks, int threads, unsigned block_us, size_t shared_bytes)
{
    cudaEvent_t start;
    cudaEvent_t end;
    CHECK(cudaEventCreate(&start));
    CHECK(cudaEventCreate(&end));
    float ms[3];
    for (float &one : ms) {
        spin<<<1, 1>>>(50); // the launch that counts is queued meanwhile
        CHECK(cudaEventRecord(start));
        spin<<<blocks, threads, shared_bytes>>>(block_us);
        CHECK(cudaEventRecord(end));
        CHECK(cudaEventSynchronize(end));
        CHECK(cudaEventElapsedTime(&one, start, end));
    }
    std::sort(std::begin(ms), std::end(ms));
    return static_cast<long long>(ms[1] * 1e6);
}

int main()
{
    for (const int threads : {32, 128, 256, 1024}) {
        for (const size_t shared_bytes : {size_t{0}, size_t{48} << 10}) {
            int blocks_per_sm = 0;
            CHECK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks_per_sm, spin, threads,
                                                                shared_bytes));
            for (const int blocks : {1000, 10000, 100000})
                for (const unsigned block_us : {0, 2, 10, 40, 160})
                    std::printf("%d %d %u %d %lld\n", blocks, threads, block_us, blocks_per_sm,
                                median_ns(blocks, threads, block_us, shared_bytes));
        }
    }
}
