#include "tests/double/runtime.h"

#include "base/clock.h"
#include "tests/double/double.h"

#include <stdatomic.h>
#include <unistd.h>

#include <cuda.h>
#include <nvtx3/nvToolsExtCuda.h>

enum {
    CALL_LAUNCH = 1,
    CALL_SYNCHRONIZE,
    CALL_PROFILER_START,
    CALL_PROFILER_STOP,

    CONTEXT = 1,
    STREAM = 13,
};

static const struct record device = {.type = RECORD_DEVICE,
                                     .text = "Stand-in",
                                     .as.device = {.uuid = {1},
                                                   .major = 9,
                                                   .sms = 10,
                                                   .sm_threads = 2048,
                                                   .sm_blocks = 32,
                                                   .sm_registers = 65536,
                                                   .sm_shared_bytes = 65536,
                                                   .block_registers = 65536}};
static const struct record function = {
    .type = RECORD_FUNCTION, .as.function = {.registers = 16}, .text = "_Z4tickv"};
static atomic_uint correlation;

void runtime_start(void)
{
    cupti_name_call(CALL_LAUNCH, "cuLaunchKernel");
    cupti_name_call(CALL_SYNCHRONIZE, "cuStreamSynchronize");
    cupti_name_call(CALL_PROFILER_START, "cuProfilerStart");
    cupti_name_call(CALL_PROFILER_STOP, "cuProfilerStop");
    driver_set_device(&device);
    cuInit(0);
    cupti_create_context();
    cupti_add_activity(&(struct record){.type = RECORD_CONTEXT, .as.context = {.context = CONTEXT}},
                       NULL);
    cupti_add_activity(&(struct record){.type = RECORD_STREAM,
                                        .as.stream = {.context = CONTEXT,
                                                      .stream = STREAM,
                                                      .priority = 0,
                                                      .kind = STREAM_NON_BLOCKING}},
                       NULL);
}

static struct record_call call_of(uint16_t name)
{
    return (struct record_call){
        .correlation = ++correlation, .context = CONTEXT, .stream = STREAM, .name = name};
}

void runtime_launch(void)
{
    struct record_call call = call_of(CALL_LAUNCH);
    cupti_enter_call(&call, &function);
    cupti_leave_call(&call, &function);
    int64_t now_ns = clock_now_ns();
    struct record_kernel kernel = {.op = {.start_ns = now_ns,
                                          .end_ns = now_ns + 1,
                                          .correlation = call.correlation,
                                          .device = 0,
                                          .context = CONTEXT,
                                          .stream = STREAM},
                                   .grid = {1, 1, 1},
                                   .block = {32, 1, 1},
                                   .registers = 16};
    cupti_add_activity(&(struct record){.type = RECORD_KERNEL, .as.kernel = kernel}, function.text);
}

void runtime_synchronize(int microseconds)
{
    struct record_call call = call_of(CALL_SYNCHRONIZE);
    cupti_enter_call(&call, NULL);
    if (microseconds < 0)
        for (;;)
            pause();
    clock_sleep(microseconds * MICROSECOND_NS);
    cupti_leave_call(&call, NULL);
}

int runtime_fault(void)
{
    struct record_call call = call_of(CALL_LAUNCH);
    cupti_enter_call(&call, &function);
    cupti_leave_call(&call, &function);
    call = call_of(CALL_SYNCHRONIZE);
    call.result = CUDA_ERROR_ILLEGAL_ADDRESS;
    cupti_enter_call(&call, NULL);
    cupti_leave_call(&call, NULL);
    return (int)call.result;
}

void runtime_reset(void)
{
    cupti_destroy_context();
    cupti_create_context();
}

void runtime_profile(bool starts)
{
    struct record_call call = call_of(starts ? CALL_PROFILER_START : CALL_PROFILER_STOP);
    cupti_enter_call(&call, NULL);
    cupti_leave_call(&call, NULL);
}

void runtime_name_stream(const char *name)
{
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): its handle is its id */
    nvtxNameCuStreamA((CUstream)STREAM, name);
}
