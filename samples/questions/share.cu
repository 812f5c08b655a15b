// "How do I run a compute-bound and a memory-bound kernel together, in a chosen ratio of blocks?"
// share: runs the two in turn, in plain streams, and with priorities.
// share COMPUTE_GRID MEMORY_GRID: also as persistent kernels with these grids, which stop at a
// deadline and are launched again.
// share COMPUTE_GRID MEMORY_GRID MICROSECONDS: with that deadline, and first each on its own. Make
// it longer than the work to see how they slow each other.
#include "../workloads.cuh"

#include <map>

#include <nvtx3/nvToolsExt.h>

constexpr int COMPUTE_THREADS = 256;
constexpr int MEMORY_THREADS = 512;
constexpr unsigned TILES = 16384;
constexpr size_t TILE_ELEMENTS = 16384;
constexpr size_t ELEMENTS = 64 * MIB; // far more than the cache holds
constexpr unsigned MAX_SMS = 1024;
constexpr int TIME_SLICE_US = 2000; // a display's watchdog ends kernels that run for seconds

struct Progress {
    unsigned next_tile;
    unsigned long long last_start_ns, first_end_ns;
    unsigned blocks_on_sm[MAX_SMS];
};

// With no time slice, a block does one tile. With one, it takes tiles until its time is up.
template <typename Work>
__device__ void take_tiles(Progress *progress, unsigned slice_us, Work work)
{
    __shared__ unsigned tile;
    const unsigned long long start_ns = now_ns();
    if (slice_us && threadIdx.x == 0) {
        unsigned sm;
        asm volatile("mov.u32 %0, %%smid;" : "=r"(sm));
        atomicAdd(&progress->blocks_on_sm[sm % MAX_SMS], 1);
        atomicMax(&progress->last_start_ns, start_ns);
    }
    for (bool goes_on = true; goes_on; goes_on = slice_us) {
        __syncthreads();
        if (threadIdx.x == 0) {
            const bool is_late = slice_us && now_ns() > start_ns + 1000ULL * slice_us;
            tile = is_late ? TILES : atomicAdd(&progress->next_tile, 1);
        }
        __syncthreads();
        if (tile >= TILES)
            break;
        work(tile);
    }
    if (slice_us && threadIdx.x == 0)
        atomicMin(&progress->first_end_ns, now_ns());
}

__global__ void compute(Progress *progress, unsigned slice_us, float *out)
{
    take_tiles(progress, slice_us, [=](unsigned tile) {
        out[tile * COMPUTE_THREADS + threadIdx.x] = churn(static_cast<float>(tile), 4000);
    });
}

__global__ void memory(Progress *progress, unsigned slice_us, float4 *values)
{
    take_tiles(progress, slice_us, [=](unsigned tile) {
        const size_t first = tile * TILE_ELEMENTS % ELEMENTS;
        sweep(values, first + threadIdx.x, first + TILE_ELEMENTS, MEMORY_THREADS);
    });
}

struct Pair {
    Progress *on_device = device_array<Progress>(2);
    float *out = device_array<float>(size_t{TILES} * COMPUTE_THREADS);
    float4 *values = device_array<float4>(ELEMENTS);
    Progress seen[2] = {};

    void reset()
    {
        for (Progress &progress : seen)
            progress = {0, 0, ~0ULL, {}};
        CHECK(cudaMemcpy(on_device, seen, sizeof seen, cudaMemcpyDefault));
    }

    void launch(const cudaStream_t *streams, const int *grids, unsigned slice_us) const
    {
        if (seen[0].next_tile < TILES)
            compute<<<grids[0], COMPUTE_THREADS, 0, streams[0]>>>(on_device, slice_us, out);
        if (seen[1].next_tile < TILES)
            memory<<<grids[1], MEMORY_THREADS, 0, streams[1]>>>(on_device + 1, slice_us, values);
    }

    void run_plain(const char *label, cudaStream_t first, cudaStream_t second)
    {
        const cudaStream_t streams[] = {first, second};
        const int grids[] = {TILES, TILES};
        reset();
        nvtxRangePushA(label);
        const double ms = milliseconds_for([&] { launch(streams, grids, 0); });
        nvtxRangePop();
        std::printf("%-14s %.2f ms\n", label, ms);
    }

    void print_mix() const
    {
        std::map<std::pair<unsigned, unsigned>, int> sms_by_mix;
        for (unsigned sm = 0; sm < MAX_SMS; sm++)
            if (seen[0].blocks_on_sm[sm] || seen[1].blocks_on_sm[sm])
                sms_by_mix[{seen[0].blocks_on_sm[sm], seen[1].blocks_on_sm[sm]}]++;
        const bool at_once = std::max(seen[0].last_start_ns, seen[1].last_start_ns) <
                             std::min(seen[0].first_end_ns, seen[1].first_end_ns);
        for (const auto &[mix, sms] : sms_by_mix)
            std::printf("%d SMs held %u compute and %u memory blocks %s\n", sms, mix.first,
                        mix.second, at_once ? "at once" : "in turn");
    }

    void run_persistent(const char *label, const cudaStream_t *streams, const int *grids,
                        unsigned slice_us)
    {
        reset();
        nvtxRangePushA(label);
        double ms = 0;
        int slices = 0;
        while (seen[0].next_tile < TILES || seen[1].next_tile < TILES) {
            ms += milliseconds_for([&] {
                launch(streams, grids, slice_us);
                CHECK(cudaDeviceSynchronize());
                CHECK(cudaMemcpy(seen, on_device, sizeof seen, cudaMemcpyDefault));
            });
            if (!slices++ && streams[0] != streams[1])
                print_mix();
        }
        nvtxRangePop();
        std::printf("%-14s %.2f ms in %d launch(es)\n", label, ms, slices);
    }
};

int main(int argc, char **argv)
{
    const auto streams = make_streams(2);
    int lowest = 0;
    int highest = 0;
    cudaStream_t urgent;
    CHECK(cudaDeviceGetStreamPriorityRange(&lowest, &highest));
    CHECK(cudaStreamCreateWithPriority(&urgent, cudaStreamNonBlocking, highest));
    preload(compute);
    preload(memory);

    Pair pair;
    pair.run_plain("warm-up", streams[0], streams[0]);
    pair.run_plain("in turn", streams[0], streams[0]);
    pair.run_plain("plain streams", streams[0], streams[1]);
    pair.run_plain("priorities", streams[0], urgent);
    if (argc >= 3) {
        const int grids[] = {whole_number(argv[1]), whole_number(argv[2])};
        const int slice_us = argc > 3 ? whole_number(argv[3]) : TIME_SLICE_US;
        const cudaStream_t one_stream[] = {streams[0], streams[0]};
        if (argc > 3)
            pair.run_persistent("chosen, alone", one_stream, grids, slice_us);
        pair.run_persistent("chosen grids", streams.data(), grids, slice_us);
    }
}
