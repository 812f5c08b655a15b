// "My host loop copies a flag back after each kernel. Would launching from the device be faster?"
// flag-loop each|seldom|device MICROSECONDS: checks the flag after each step, after every 20th, or
// on the device, with steps of that length.
#include "../workloads.cuh"

constexpr int STEPS = 200;
constexpr int SELDOM = 20;

__device__ void advance(int *steps_left, unsigned microseconds)
{
    spin_for(microseconds);
    if (thread_in_grid() == 0 && *steps_left > 0)
        --*steps_left;
}

__global__ void step(int *steps_left, unsigned microseconds)
{
    advance(steps_left, microseconds);
}

// NOLINTNEXTLINE(misc-no-recursion): a tail launch is no call
__global__ void step_and_go_on(int *steps_left, unsigned microseconds)
{
    advance(steps_left, microseconds);
    if (thread_in_grid() == 0 && *steps_left > 0)
        step_and_go_on<<<SMALL_GRID, BLOCK, 0, cudaStreamTailLaunch>>>(steps_left, microseconds);
}

int main(int argc, char **argv)
{
    const bool on_device = argc == 3 && std::strcmp(argv[1], "device") == 0;
    const bool seldom = argc == 3 && std::strcmp(argv[1], "seldom") == 0;
    if (!on_device && !seldom && (argc != 3 || std::strcmp(argv[1], "each") != 0)) {
        std::fprintf(stderr, "usage: %s each|seldom|device MICROSECONDS\n", argv[0]);
        return 2;
    }
    const auto microseconds = static_cast<unsigned>(whole_number(argv[2]));
    int *steps_left = device_array<int>(1);
    preload(step);
    preload(step_and_go_on);
    int left = STEPS;
    CHECK(cudaMemcpy(steps_left, &left, sizeof left, cudaMemcpyDefault));

    int checks = 0;
    const double ms = milliseconds_for([&] {
        for (; left; checks++) {
            if (on_device)
                step_and_go_on<<<SMALL_GRID, BLOCK>>>(steps_left, microseconds);
            else
                for (int i = 0; i < (seldom ? SELDOM : 1); i++)
                    step<<<SMALL_GRID, BLOCK>>>(steps_left, microseconds);
            CHECK(cudaMemcpy(&left, steps_left, sizeof left, cudaMemcpyDefault));
        }
    });
    std::printf("%s: %.2f ms, %d check(s)\n", argv[1], ms, checks);
}
