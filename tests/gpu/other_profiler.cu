// Subscribes to CUPTI before CUDA starts, as a profiler built into a program does, and checks that
// it is still served.
#include "../../samples/sample.cuh"

#include <cupti.h>

static int calls_seen;

static void CUPTIAPI count_call(void * /*unused*/, CUpti_CallbackDomain /*domain*/,
                                CUpti_CallbackId /*id*/, const void * /*data*/)
{
    calls_seen++;
}

int main(int argc, char **argv)
{
    Sample sample(argc, argv);
    CUpti_SubscriberHandle subscriber;
    if (cuptiSubscribe(&subscriber, count_call, nullptr) != CUPTI_SUCCESS ||
        cuptiEnableDomain(1, subscriber, CUPTI_CB_DOMAIN_DRIVER_API) != CUPTI_SUCCESS) {
        std::fprintf(stderr, "CUPTI refused the program's own subscription\n");
        return EXIT_FAILURE;
    }
    sample.launch(nullptr, 100);
    return calls_seen ? sample.finish() : EXIT_FAILURE;
}
