// waits NAME [changed|open|advised]: runs one program, and prints the median milliseconds of a step
// and a checksum of its results. "open" leaves out the wait between steps, and "advised" follows
// any other advice. With no argument, lists the programs.
#include "program.cuh"

#include <algorithm>
#include <cstdint>

#include <cuda_profiler_api.h>

constexpr int WARM_UPS = 2;
constexpr int STEPS = 8;

static unsigned long long checksum()
{
    uint64_t sum = 0;
    for (const Checked &memory : checked()) {
        std::vector<uint32_t> words(memory.bytes / sizeof(uint32_t));
        CHECK(cudaMemcpy(words.data(), memory.data, memory.bytes, cudaMemcpyDefault));
        for (const uint32_t word : words)
            sum = (sum ^ word) * 1099511628211U;
    }
    return sum;
}

static double milliseconds_of(const Step &step, bool is_open = false)
{
    const auto start = std::chrono::steady_clock::now();
    step();
    if (!is_open)
        CHECK(cudaDeviceSynchronize());
    return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start)
        .count();
}

int main(int argc, char **argv)
{
    if (argc < 2 || programs().count(argv[1]) == 0) {
        for (const auto &program : programs())
            std::puts(program.first.c_str());
        return argc < 2 ? EXIT_SUCCESS : 2;
    }
    variant() = argc > 2 ? argv[2] : "";
    const Step step = programs().at(argv[1])(variant() == "changed");
    CHECK(cudaDeviceSynchronize());
    for (int i = 0; i < WARM_UPS; i++)
        milliseconds_of(step);
    std::vector<double> times(STEPS);
    CHECK(cudaProfilerStart());
    for (double &time : times)
        time = milliseconds_of(step, variant() == "open");
    if (variant() == "open")
        CHECK(cudaDeviceSynchronize());
    CHECK(cudaProfilerStop());
    std::sort(times.begin(), times.end());
    std::printf("%.4f %llx\n", times[STEPS / 2], checksum());
}
