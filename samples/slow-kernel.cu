// Neighbouring threads take neighbouring rows, so each load of a warp touches 32 lines of memory.
#include "workloads.cuh"

constexpr size_t SIDE = 8192;
constexpr int THREADS = 256;

__global__ void blend(const float4 *from, float4 *to, bool along_rows)
{
    const size_t thread = thread_in_grid();
    const size_t at = along_rows ? thread : thread % SIDE * (SIDE / 4) + thread / SIDE;
    float4 value = from[at];
    value.x *= 0.5F;
    to[at] = value;
}

int main(int argc, char **argv)
{
    Sample sample(argc, argv);
    constexpr size_t count = SIDE * SIDE / 4;
    const float4 *from = device_array<float4>(count);
    auto *to = device_array<float4>(count);
    for (int step = 0; step < 20; step++) {
        blend<<<count / THREADS, THREADS>>>(from, to, sample.fixed);
        sample.launched();
    }
    return sample.finish();
}
