// Runs one of the kernels in tests/data/stalls.cuh: stalls NAME [fixed]. It prints a checksum.
#include "../../samples/workloads.cuh"
#include "../data/stalls.cuh"

#include <numeric>

using Kernel = void (*)(const float *, float *);

struct Launch {
    Kernel kernel;
    dim3 grid;
    dim3 block = THREADS;
};

struct Case {
    const char *name;
    Launch slow, fixed;
};

constexpr unsigned ALL = ELEMENTS / THREADS;
constexpr unsigned SOME = ALL / 16; // for the kernels that do much with each element
constexpr unsigned TILES = 64;
constexpr int STEPS = 20;

static __global__ void fill(float *values)
{
    values[place()] = static_cast<float>(place() % 2);
}

static __device__ __attribute__((noinline)) float fetch(const float *from, unsigned at)
{
    const float value = from[at % SIDE * SIDE + at / SIDE]; // guilty: calling
    return value * value;
}

static __global__ void calling(const float *from, float *to)
{
    to[place()] = fetch(from, place());
}

static std::vector<Case> all_cases(unsigned sms)
{
    const dim3 square(TILES, TILES);
    const dim3 tile(TILE, TILE);
    return {{"strided", {strided, ALL}, {strided_fixed, ALL / 4}},
            {"rereading", {rereading, square, tile}, {rereading_fixed, square, tile}},
            {"atomics", {atomics, ALL}, {atomics_fixed, 2 * sms}},
            {"conflicts", {conflicts, SOME}, {conflicts_fixed, SOME}},
            {"local", {local, SOME}, {local_fixed, SOME}},
            {"doubles", {doubles, SOME}, {doubles_fixed, SOME}},
            {"barrier", {barrier, ALL}, {barrier_fixed, ALL}},
            {"chain", {chain, sms, THREADS / 2}, {chain_fixed, sms, THREADS / 2}},
            {"calling", {calling, ALL}, {strided_fixed, ALL / 4}},
            {"blocks", {blocks, sms}, {blocks, 64 * sms}}};
}

static int run(const Launch &launch, Sample sample)
{
    auto *from = device_array<float>(ELEMENTS);
    auto *to = device_array<float>(ELEMENTS);
    preload(launch.kernel);
    fill<<<ALL, THREADS>>>(from);
    sample.launched();
    fill<<<ALL, THREADS>>>(to);
    sample.launched();
    CHECK(cudaDeviceSynchronize());
    const auto start = std::chrono::steady_clock::now();
    for (int step = 0; step < STEPS; step++) {
        launch.kernel<<<launch.grid, launch.block>>>(from, to);
        sample.launched();
    }
    CHECK(cudaDeviceSynchronize());
    const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
    std::vector<float> results(THREADS);
    sample.copy(nullptr, results.data(), to, THREADS * sizeof(float));
    const int status = sample.finish();
    std::printf("seconds %g\nchecksum %g\n", time.count(),
                std::accumulate(results.begin(), results.end(), 0.0));
    return status;
}

int main(int argc, char **argv)
{
    const Sample sample(argc - 1, argv + 1);
    for (const Case &each : all_cases(device_attribute(cudaDevAttrMultiProcessorCount)))
        if (argc > 1 && std::strcmp(argv[1], each.name) == 0)
            return run(sample.fixed ? each.fixed : each.slow, sample);
    std::fprintf(stderr, "usage: %s NAME [fixed]\n", argv[0]);
    return 2;
}
