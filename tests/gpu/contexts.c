/* Two contexts of one process take turns on the GPU. */
#include "tests/gpu/driver_check.h"

enum {
    CONTEXTS = 2,
    LAUNCHES = 3,
};

static const char program[] = ".version 7.0\n.target sm_75\n.address_size 64\n"
                              ".visible .entry doze() { nanosleep.u32 500000; ret; }\n";

int main(void)
{
    CUcontext contexts[CONTEXTS];
    CUfunction functions[CONTEXTS];
    check(cuInit(0));
    for (int i = 0; i < CONTEXTS; i++) {
        CUmodule module;
#if CUDA_VERSION >= 13000
        check(cuCtxCreate(&contexts[i], NULL, 0, 0));
#else
        check(cuCtxCreate(&contexts[i], 0, 0));
#endif
        check(cuModuleLoadData(&module, program));
        check(cuModuleGetFunction(&functions[i], module, "doze"));
    }
    for (int i = 0; i < CONTEXTS * LAUNCHES; i++) {
        check(cuCtxSetCurrent(contexts[i / LAUNCHES]));
        check(cuLaunchKernel(functions[i / LAUNCHES], 1, 1, 1, 32, 1, 1, 0, NULL, NULL, NULL));
    }
    for (int i = 0; i < CONTEXTS; i++) {
        check(cuCtxSetCurrent(contexts[i]));
        check(cuCtxSynchronize());
        check(cuCtxDestroy(contexts[i]));
    }
    printf("launched %d kernels, 0 copies, 0 fills\n", CONTEXTS * LAUNCHES);
    return EXIT_SUCCESS;
}
