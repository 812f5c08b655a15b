// Launches and checks until it is told to stop, and then says how many results were wrong.
#include "../../samples/workloads.cuh"
#include "../double/input.h"

__global__ void answer(long *result, long question)
{
    spin_for(500);
    *result = 3 * question + 1;
}

int main()
{
    cudaStream_t stream = make_streams(1)[0];
    auto *on_device = device_array<long>(1);
    long wrong = 0;
    for (long question = 0; input_says_go_on(); question++) {
        long result = 0;
        answer<<<1, 1, 0, stream>>>(on_device, question);
        CHECK(cudaMemcpyAsync(&result, on_device, sizeof result, cudaMemcpyDefault, stream));
        CHECK(cudaStreamSynchronize(stream));
        wrong += result != 3 * question + 1;
        if (!question) {
            std::puts("ready");
            std::fflush(stdout);
        }
    }
    std::printf("wrong: %ld\n", wrong);
}
