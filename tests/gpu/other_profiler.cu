// Subscribes to CUPTI before CUDA starts, as a profiler built into a program does, and checks that
// it is still served. With an argument, it takes the activity records over in mid-run instead.
#include "../../samples/sample.cuh"

#include <cupti.h>

static int calls_seen;

static void CUPTIAPI count_call(void * /*unused*/, CUpti_CallbackDomain /*domain*/,
                                CUpti_CallbackId /*id*/, const void * /*data*/)
{
    calls_seen++;
}

static void CUPTIAPI give_buffer(uint8_t **buffer, size_t *size, size_t *most_records)
{
    *size = MIB;
    *buffer = static_cast<uint8_t *>(std::malloc(*size));
    *most_records = 0;
}

static void CUPTIAPI free_buffer(CUcontext /*context*/, uint32_t /*stream*/, uint8_t *buffer,
                                 size_t /*size*/, size_t /*used*/)
{
    std::free(buffer);
}

static int take_over(Sample &sample)
{
    for (int step = 0; step < 300; step++) {
        if (step == 100 &&
            cuptiActivityRegisterCallbacks(give_buffer, free_buffer) != CUPTI_SUCCESS)
            return EXIT_FAILURE;
        sample.launch(nullptr, 5000);
        CHECK(cudaDeviceSynchronize());
    }
    return sample.finish();
}

int main(int argc, char **argv)
{
    Sample sample(1, argv);
    if (argc > 1)
        return take_over(sample);
    CUpti_SubscriberHandle subscriber;
    if (cuptiSubscribe(&subscriber, count_call, nullptr) != CUPTI_SUCCESS ||
        cuptiEnableDomain(1, subscriber, CUPTI_CB_DOMAIN_DRIVER_API) != CUPTI_SUCCESS) {
        std::fprintf(stderr, "CUPTI refused the program's own subscription\n");
        return EXIT_FAILURE;
    }
    sample.launch(nullptr, 100);
    return calls_seen ? sample.finish() : EXIT_FAILURE;
}
