// The grid has a few blocks more than fit at once, and those run by themselves in a second wave.
#include "sample.cuh"

constexpr int THREADS = 1024;
constexpr unsigned BLOCK_US = 5000;

int main(int argc, char **argv)
{
    Sample sample(argc, argv);
    int per_sm = 0;
    CHECK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&per_sm, work, THREADS, 0));
    const int wave = per_sm * device_attribute(cudaDevAttrMultiProcessorCount);
    const int pieces = wave + wave / 20;
    const int blocks = sample.fixed ? wave : pieces;
    work<<<blocks, THREADS>>>(BLOCK_US * pieces / blocks);
    sample.launched();
    return sample.finish();
}
