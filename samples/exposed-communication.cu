// Each layer's gradients are sent before the next layer begins, which does not need them. The
// collective is a stand-in that only takes its time, so that one GPU will do.
#include "sample.cuh"

constexpr int LAYERS = 24;

__global__ void nccl_stand_in_all_reduce(char *gradients, unsigned microseconds)
{
    spin_for(microseconds);
    gradients[0]++;
}

__global__ void backward(char *activations, char *gradients, unsigned microseconds)
{
    spin_for(microseconds);
    gradients[0] = activations[0]++;
}

int main(int argc, char **argv)
{
    Sample sample(argc, argv);
    const std::vector<cudaStream_t> streams = make_streams(2);
    char *activations = device_buffer(MIB);
    std::vector<char *> gradients(LAYERS);
    for (char *&buffer : gradients)
        buffer = device_buffer(MIB);
    cudaEvent_t ready;
    cudaEvent_t sent;
    CHECK(cudaEventCreateWithFlags(&ready, cudaEventDisableTiming));
    CHECK(cudaEventCreateWithFlags(&sent, cudaEventDisableTiming));
    preload(backward);
    preload(nccl_stand_in_all_reduce);
    const int sms = device_attribute(cudaDevAttrMultiProcessorCount);
    for (char *buffer : gradients) {
        backward<<<sms, BLOCK, 0, streams[0]>>>(activations, buffer, 600);
        sample.launched();
        CHECK(cudaEventRecord(ready, streams[0]));
        CHECK(cudaStreamWaitEvent(streams[1], ready));
        nccl_stand_in_all_reduce<<<SMALL_GRID, BLOCK, 0, streams[1]>>>(buffer, 500);
        sample.launched();
        if (!sample.fixed) {
            CHECK(cudaEventRecord(sent, streams[1]));
            CHECK(cudaStreamWaitEvent(streams[0], sent));
        }
    }
    return sample.finish();
}
