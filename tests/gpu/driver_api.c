/* A program on the driver API alone, without the CUDA runtime. */
#include "tests/gpu/driver_check.h"

enum {
    LAUNCHES = 5
};

static const char program[] = ".version 7.0\n.target sm_75\n.address_size 64\n"
                              ".visible .entry nothing() { ret; }\n";

int main(void)
{
    CUdevice device;
    CUcontext context;
    CUmodule module;
    CUfunction function;
    CUdeviceptr buffer;
    unsigned value;
    check(cuInit(0));
    check(cuDeviceGet(&device, 0));
    check(cuDevicePrimaryCtxRetain(&context, device));
    check(cuCtxSetCurrent(context));
    check(cuModuleLoadData(&module, program));
    check(cuModuleGetFunction(&function, module, "nothing"));
    check(cuMemAlloc(&buffer, sizeof value));
    check(cuMemsetD32(buffer, 7, 1));
    for (int i = 0; i < LAUNCHES; i++)
        check(cuLaunchKernel(function, 1, 1, 1, 32, 1, 1, 0, NULL, NULL, NULL));
    check(cuMemcpyDtoH(&value, buffer, sizeof value));
    check(cuDevicePrimaryCtxRelease(device));
    printf("launched %d kernels, 1 copies, 1 fills\n", LAUNCHES);
    return value == 7 ? EXIT_SUCCESS : EXIT_FAILURE;
}
