// Loops in which each step ends in a device synchronization, with a mistake inside the step:
// loops NAME [fixed].
#include "../../samples/workloads.cuh"

#include <functional>
#include <map>
#include <string>

constexpr int STEPS = 8;
constexpr size_t STREAMS = 16;

__global__ void refine(float *values, int rounds)
{
    values[thread_in_grid()] = churn(values[thread_in_grid()], rounds);
}

// Gives up after a while, where a real server would hang.
__global__ void serve(const volatile int *requests, int wanted)
{
    const unsigned long long limit = now_ns() + 10000000;
    while (*requests < wanted && now_ns() < limit) {
    }
}

template <int Step> __global__ void request(int *requests)
{
    *requests = Step + 1;
}

int main(int argc, char **argv)
{
    Sample sample(argc - 1, argv + 1);
    const std::string name = argv[1];
    if (sample.fixed)
        setenv(name == "resident" ? "CUDA_MODULE_LOADING" : "CUDA_DEVICE_MAX_CONNECTIONS",
               name == "resident" ? "EAGER" : "32", 1);
    const auto streams = make_streams(STREAMS);
    std::vector<float *> arrays(STREAMS);
    for (float *&array : arrays)
        array = device_array<float>(MIB);
    int *requests = device_array<int>(1);
    void (*const requesters[STEPS])(int *) = {request<0>, request<1>, request<2>, request<3>,
                                              request<4>, request<5>, request<6>, request<7>};
    preload(refine);
    preload(serve);
    const std::map<std::string, std::function<void(int)>> steps = {
        {"channels",
         [&](int) {
             for (size_t job = 0; job < 2 * STREAMS; job++) {
                 refine<<<6, BLOCK, 0, streams[job / 2]>>>(arrays[job / 2], 200000);
                 sample.launched();
             }
         }},
        {"resident",
         [&](int step) {
             serve<<<1, 32, 0, streams[0]>>>(requests, step + 1);
             sample.launched();
             requesters[step]<<<1, 1, 0, streams[1]>>>(requests);
             sample.launched();
         }},
    };
    for (int step = 0; step < STEPS; step++)
        milliseconds_for([&] { steps.at(name)(step); });
    return sample.finish();
}
