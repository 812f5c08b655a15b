/* The steps that only the stand-in can take. */
#include "base/array.h"
#include "base/clock.h"
#include "tests/double/bad_pointers.h"
#include "tests/double/buffer_steps.h"
#include "tests/double/double.h"
#include "tests/double/memory_calls.h"
#include "tests/double/stall_steps.h"
#include "tests/double/steps.h"

#include <cupti.h>

static void CUPTIAPI ignore(void *user, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                            const void *data)
{
    (void)user, (void)domain, (void)id, (void)data;
}

static void subscribe(long unused)
{
    (void)unused;
    CUpti_SubscriberHandle handle;
    cuptiSubscribe(&handle, ignore, NULL);
}

static void unload(long unused)
{
    (void)unused;
    cupti_unload_module();
}

static void drop(long count)
{
    cupti_drop_records((uint64_t)count);
}

static void CUPTIAPI give_buffer(uint8_t **buffer, size_t *size, size_t *most_records)
{
    *size = (size_t)16 * ACTIVITY_BYTES;
    *buffer = malloc(*size);
    *most_records = 0;
}

static void CUPTIAPI free_buffer(CUcontext context, uint32_t stream, uint8_t *buffer, size_t size,
                                 size_t used)
{
    (void)context, (void)stream, (void)size, (void)used;
    free(buffer);
}

static void take_over(long unused)
{
    (void)unused;
    cuptiActivityRegisterCallbacks(give_buffer, free_buffer);
}

static const char *const other_calls[] = {"cuStreamWaitEvent",
                                          "cuCtxRecordEvent",
                                          "cuGreenCtxWaitEvent",
                                          "cuCtxSynchronize_v2",
                                          "cuStreamWriteValue32_v2",
                                          "cuStreamBatchMemOp_v2",
                                          "cuWaitExternalSemaphoresAsync",
                                          "cuLaunchKernelEx",
                                          "cuIpcOpenMemHandle_v2",
                                          "cuMulticastBindMem",
                                          "cuImportExternalMemory",
                                          "cuGraphExecKernelNodeSetParams_v2",
                                          "cuEventQuery",
                                          "cuGraphLaunch"};

/* Must come before CUDA starts. */
static void name_other_calls(long unused)
{
    (void)unused;
    for (uint32_t i = 0; i < COUNT_OF(other_calls); i++)
        cupti_name_call(100 + i, other_calls[i]);
}

static void call_with(const char *name, uintptr_t first, uintptr_t second)
{
    cupti_make_call(name, (uintptr_t[16]){first, second}, CUDA_SUCCESS);
}

static void make_other_calls(long unused)
{
    (void)unused;
    const uintptr_t event = 0x100;
    const uintptr_t address = 0x200;
    call_with("cuStreamWaitEvent", FIRST_STREAM_OF_SECOND_CONTEXT, event);
    call_with("cuCtxRecordEvent", SECOND_CONTEXT, event);
    call_with("cuGreenCtxWaitEvent", SECOND_CONTEXT, event);
    call_with("cuCtxSynchronize_v2", SECOND_CONTEXT, 0);
    call_with("cuStreamWriteValue32_v2", 13, address);

    CUstreamBatchMemOpParams batch[] = {
        {.waitValue = {.operation = CU_STREAM_MEM_OP_WAIT_VALUE_32, .address = address}},
        {.operation = CU_STREAM_MEM_OP_FLUSH_REMOTE_WRITES},
        {.writeValue = {.operation = CU_STREAM_MEM_OP_WRITE_VALUE_64, .address = address + 8}}};
    cupti_make_call("cuStreamBatchMemOp_v2",
                    &(cuStreamBatchMemOp_v2_params){
                        .stream = handle_of(14), .count = COUNT_OF(batch), .paramArray = batch},
                    CUDA_SUCCESS);
    CUexternalSemaphore semaphore = handle_of(0x300);
    cupti_make_call("cuWaitExternalSemaphoresAsync",
                    &(cuWaitExternalSemaphoresAsync_params){.extSemArray = &semaphore,
                                                            .paramsArray = NULL,
                                                            .numExtSems = 1,
                                                            .stream = handle_of(15)},
                    CUDA_SUCCESS);
    CUlaunchAttribute attributes[] = {{.id = CU_LAUNCH_ATTRIBUTE_PRIORITY, .value.priority = -2},
                                      {.id = CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_EVENT,
                                       .value.programmaticEvent = {.event = handle_of(event)}}};
    CUlaunchConfig config = {
        .hStream = handle_of(16), .attrs = attributes, .numAttrs = COUNT_OF(attributes)};
    call_with("cuLaunchKernelEx", (uintptr_t)&config, 0);
    call_with("cuIpcOpenMemHandle_v2", 0, 0);
    call_with("cuMulticastBindMem", 0, 0);
    call_with("cuImportExternalMemory", 0, 0);
    call_with("cuGraphExecKernelNodeSetParams_v2", 0, 0);
}

static void query_in_vain(long event)
{
    cupti_make_call("cuEventQuery", (uintptr_t[]){(uintptr_t)event}, CUDA_ERROR_NOT_READY);
}

static void launch_graph(long unused)
{
    (void)unused;
    call_with("cuGraphLaunch", 1, 13);
}

static void copy_to_peer(long bytes)
{
    int64_t now_ns = clock_now_ns();
    struct record_transfer copy = {
        .op = {.start_ns = now_ns, .end_ns = now_ns + 1, .context = FIRST_CONTEXT, .stream = 13},
        .bytes = (uint64_t)bytes,
        .direction = COPY_PEER};
    cupti_add_activity(&(struct record){.type = RECORD_COPY, .as.transfer = copy}, NULL);
}

const struct step platform_steps[] = {{"name-others", name_other_calls},
                                      {"others", make_other_calls},
                                      {"miss", query_in_vain},
                                      {"launch-graph", launch_graph},
                                      {"peer-copy", copy_to_peer},
                                      {"subscribe", subscribe},
                                      {"take-over", take_over},
                                      {"drop", drop},
                                      {"hold", cupti_hold_buffer},
                                      {"delay-launches", cupti_delay_launches},
                                      {"name-buffers", buffer_steps_name_calls},
                                      {"buffers", buffer_steps_work},
                                      {"number", buffer_steps_pass_number},
                                      {"module", buffer_steps_load_module},
                                      {"kernels", buffer_steps_launch_kernels},
                                      {"launches", stall_steps_launch},
                                      {"samples", stall_steps_sample},
                                      {"name-memory", memory_name_calls},
                                      {"allocate", memory_allocate},
                                      {"pool", memory_take_from_pool},
                                      {"refused", memory_be_refused},
                                      {"free", memory_free},
                                      {"choose-pool", memory_choose_pool},
                                      {"choose-host-pool", memory_choose_host_pool},
                                      {"reserve", memory_set_reserve},
                                      {"destroy-pool", memory_destroy_pool},
                                      {"graph", memory_instantiate},
                                      {"capture", memory_capture},
                                      {"unload", unload},
                                      {"map", memory_map},
                                      {"release", memory_release},
                                      {"unmap", memory_unmap},
                                      {"name-bad", bad_pointers_name_calls},
                                      {"bad-pointers", bad_pointers_hand_over},
                                      {"bad-modules", bad_pointers_load_modules}};
const size_t platform_step_count = COUNT_OF(platform_steps);
