// A grid of one block for each SM runs beside a long kernel that holds some of the SMs, and so
// needs a second wave. The fix sizes the grid to the SMs that are left.
#include "workloads.cuh"

constexpr int THREADS = 256;
constexpr int STEPS = 4;
constexpr int TILE_ROUNDS = 20000000; // shared among the blocks
constexpr int SOLVE_ROUNDS = 600000;

__global__ void solve(float *out)
{
    out[thread_in_grid()] = churn(out[thread_in_grid()], SOLVE_ROUNDS);
}

__global__ void tile(float *out)
{
    out[thread_in_grid()] = churn(out[thread_in_grid()], TILE_ROUNDS / static_cast<int>(gridDim.x));
}

int main(int argc, char **argv)
{
    Sample sample(argc, argv);
    const auto streams = make_streams(2);
    const int sms = device_attribute(cudaDevAttrMultiProcessorCount);
    const int bytes = device_attribute(cudaDevAttrMaxSharedMemoryPerMultiprocessor) / 4 * 3;
    CHECK(cudaFuncSetAttribute(solve, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes));
    CHECK(cudaFuncSetAttribute(tile, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes));
    auto *solution = device_array<float>(size_t{THREADS} * sms);
    auto *tiles = device_array<float>(size_t{THREADS} * sms);
    const int held = sms / 8;
    solve<<<held, THREADS, bytes, streams[0]>>>(solution);
    sample.launched();
    for (int step = 0; step < STEPS; step++) {
        tile<<<sample.fixed ? sms - held : sms, THREADS, bytes, streams[1]>>>(tiles);
        sample.launched();
    }
    return sample.finish();
}
