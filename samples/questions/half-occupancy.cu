// "Each of my two kernels has 50% occupancy. Why don't they run together?"
// half-occupancy [PIECES]: cuts each grid into that many launches, which does not help.
#include "../workloads.cuh"

constexpr int THREADS = 256;
constexpr int LIVE_VALUES = 45;
constexpr unsigned LAYERS = 620;

// Keeps enough values alive to need 50 registers, which allows four blocks on an SM.
template <int Side> __global__ void __maxnreg__(50) blend(float *out, int rounds)
{
    float values[LIVE_VALUES];
#pragma unroll
    for (int i = 0; i < LIVE_VALUES; i++)
        values[i] = static_cast<float>(threadIdx.x + i + Side);
    for (int round = 0; round < rounds; round++)
#pragma unroll
        for (int i = 0; i < LIVE_VALUES; i++)
            values[i] = values[i] * 0.5F + values[(i + 1) % LIVE_VALUES];
    float sum = 0;
#pragma unroll
    for (int i = 0; i < LIVE_VALUES; i++)
        sum += values[i];
    if (sum < 0)
        *out = sum;
}

int main(int argc, char **argv)
{
    const auto pieces = static_cast<unsigned>(argc > 1 ? whole_number(argv[1]) : 1);
    const auto streams = make_streams(2);
    auto *out = device_array<float>(1);
    preload(blend<0>);
    preload(blend<1>);
    const double ms = milliseconds_for([&] {
        for (unsigned piece = 0; piece < pieces; piece++) {
            const dim3 grid(3, 568, (LAYERS + piece) / pieces);
            blend<0><<<grid, THREADS, 0, streams[0]>>>(out, 20);
            blend<1><<<grid, THREADS, 0, streams[1]>>>(out, 20);
        }
    });
    std::printf("%u piece(s): %.2f ms\n", pieces, ms);
}
