// "I have N items with three kernels each. N streams, or one big kernel?"
// items STREAMS: each item is copied in, passes three kernels and is copied out, in its stream.
// items staged: one launch for each stage, over all items.
// items fused: one launch in all.
#include "../workloads.cuh"

constexpr size_t ITEMS = 32;
constexpr int ITEM_BLOCKS = 16;
constexpr int THREADS = 256;
constexpr size_t ITEM_VALUES = size_t{ITEM_BLOCKS} * THREADS;

__device__ float apply(int stage, float value)
{
    return churn(value, 8000 * stage);
}

template <int Stage> __global__ void stage(float *values)
{
    values[thread_in_grid()] = apply(Stage, values[thread_in_grid()]);
}

__global__ void all_stages(float *values)
{
    values[thread_in_grid()] = apply(3, apply(2, apply(1, values[thread_in_grid()])));
}

static void process(cudaStream_t stream, float *on_host, float *on_device, size_t items, bool fused)
{
    const size_t bytes = items * ITEM_VALUES * sizeof(float);
    const auto grid = static_cast<unsigned>(items * ITEM_BLOCKS);
    CHECK(cudaMemcpyAsync(on_device, on_host, bytes, cudaMemcpyDefault, stream));
    if (fused) {
        all_stages<<<grid, THREADS, 0, stream>>>(on_device);
    } else {
        stage<1><<<grid, THREADS, 0, stream>>>(on_device);
        stage<2><<<grid, THREADS, 0, stream>>>(on_device);
        stage<3><<<grid, THREADS, 0, stream>>>(on_device);
    }
    CHECK(cudaMemcpyAsync(on_host, on_device, bytes, cudaMemcpyDefault, stream));
}

int main(int argc, char **argv)
{
    const char *variant = argc > 1 ? argv[1] : "1";
    const bool fused = std::strcmp(variant, "fused") == 0;
    const bool is_batch = fused || std::strcmp(variant, "staged") == 0;
    const auto streams = make_streams(is_batch ? 1 : whole_number(variant));
    auto *on_device = device_array<float>(ITEMS * ITEM_VALUES);
    auto *on_host =
        reinterpret_cast<float *>(host_buffer(ITEMS * ITEM_VALUES * sizeof(float), true));
    for (auto *kernel : {stage<1>, stage<2>, stage<3>, all_stages})
        preload(kernel);

    const double ms = milliseconds_for([&] {
        const size_t at_once = is_batch ? ITEMS : 1;
        for (size_t item = 0; item < ITEMS; item += at_once)
            process(streams[item % streams.size()], on_host + item * ITEM_VALUES,
                    on_device + item * ITEM_VALUES, at_once, fused);
    });
    std::printf("%s: %.2f ms\n", variant, ms);
}
