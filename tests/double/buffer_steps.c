#include "tests/double/buffer_steps.h"

#include "base/array.h"
#include "base/clock.h"
#include "tests/double/double.h"

#include <stdio.h>

#include <cupti.h>

enum {
    BYTES = 4096,
    STREAM = 13,
    MOST_MODULE_BYTES = 1 << 20,
};

static const CUdeviceptr buffers[] = {0x7f0000000000, 0x7f0000200000, 0x7f0000400000};

void buffer_steps_name_calls(long unused)
{
    (void)unused;
    cupti_name_call(200, "cuMemAlloc_v2");
    cupti_name_call(201, "cuMemFree_v2");
    cupti_name_call(202, "cuMemsetD32Async");
    cupti_name_call(203, "cuMemcpyHtoDAsync_v2");
}

static struct record_op op_of(uint32_t correlation)
{
    int64_t now_ns = clock_now_ns();
    return (struct record_op){.start_ns = now_ns,
                              .end_ns = now_ns + 1,
                              .correlation = correlation,
                              .device = 0,
                              .context = FIRST_CONTEXT,
                              .stream = STREAM};
}

static void launch(const struct record *function, void **arguments, void **extra)
{
    cuLaunchKernel_params call = {
        .f = (CUfunction)function, .kernelParams = arguments, .extra = extra};
    struct record_kernel kernel = {
        .op = op_of(cupti_make_launch("cuLaunchKernel", &call, function->text)),
        .grid = {1, 1, 1},
        .block = {32, 1, 1}};
    cupti_add_activity(&(struct record){.type = RECORD_KERNEL, .as.kernel = kernel},
                       function->text);
}

static void allocate_all(void)
{
    for (size_t i = 0; i < COUNT_OF(buffers); i++)
        cupti_make_call("cuMemAlloc_v2", &(cuMemAlloc_v2_params){(CUdeviceptr *)&buffers[i], BYTES},
                        CUDA_SUCCESS);
}

void buffer_steps_pass_number(long number)
{
    static const struct record function = {.type = RECORD_FUNCTION, .text = "_Z5scalePKf8Operands"};
    struct driver_arguments block = {buffers[0], {(uint64_t)number, buffers[1]}};
    allocate_all();
    uint32_t copy =
        cupti_make_call("cuMemcpyHtoDAsync_v2",
                        &(cuMemcpyHtoDAsync_v2_params){
                            .dstDevice = buffers[2], .srcHost = &block, .ByteCount = sizeof block},
                        CUDA_SUCCESS);
    cupti_add_activity(
        &(struct record){
            .type = RECORD_COPY,
            .as.transfer = {.op = op_of(copy), .bytes = sizeof block, .direction = COPY_TO_DEVICE}},
        NULL);
    launch(&function, (void *[]){&block.first, block.second}, NULL);
}

char *buffer_steps_read_module(size_t *size)
{
    const char *path = getenv("MODULE");
    FILE *file = path ? fopen(path, "rbe") : NULL;
    char *bytes = malloc(MOST_MODULE_BYTES);
    if (!file || !bytes)
        abort();
    *size = fread(bytes, 1, MOST_MODULE_BYTES, file);
    fclose(file);
    return bytes;
}

void buffer_steps_load_module(long unused)
{
    (void)unused;
    size_t size;
    char *bytes = buffer_steps_read_module(&size);
    cupti_load_module(bytes, size);
    free(bytes);
}

void buffer_steps_launch_kernels(long unused)
{
    (void)unused;
    static struct record functions[64];
    static char symbols[4096];
    snprintf(symbols, sizeof symbols, "%s", getenv("KERNELS"));
    struct driver_arguments block = {buffers[0], {buffers[1]}};
    allocate_all();
    char *rest = symbols;
    for (size_t i = 0; rest && i < COUNT_OF(functions); i++) {
        functions[i] = (struct record){.type = RECORD_FUNCTION, .text = strsep(&rest, " ")};
        launch(&functions[i], (void *[]){&block.first, block.second}, NULL);
    }
}

void buffer_steps_work(long kernels)
{
    allocate_all();
    uint32_t fill = cupti_make_call(
        "cuMemsetD32Async",
        &(cuMemsetD32Async_params){.dstDevice = buffers[0] + 16, .ui = 0, .N = 4}, CUDA_SUCCESS);
    cupti_add_activity(
        &(struct record){.type = RECORD_FILL, .as.transfer = {.op = op_of(fill), .bytes = 16}},
        NULL);

    /* A pair of small integers looks like an address, and is in no buffer. */
    struct driver_arguments block = {buffers[0], {UINT64_C(3) << 32 | 64, buffers[1] + 256}};
    struct record *functions = calloc((size_t)kernels, sizeof *functions);
    for (long i = 0; functions && i < 2 * kernels; i++) {
        functions[i % kernels] =
            (struct record){.type = RECORD_FUNCTION, .text = "_Z5scalePKf8Operands"};
        launch(&functions[i % kernels], (void *[]){&block.first, block.second}, NULL);
    }
    block.second[1] = buffers[2];
    size_t size = sizeof block;
    void *extra[] = {handle_of(CU_LAUNCH_PARAM_BUFFER_POINTER_AS_INT), &block,
                     handle_of(CU_LAUNCH_PARAM_BUFFER_SIZE_AS_INT), &size, NULL};
    if (functions)
        launch(functions, NULL, extra);
    cupti_make_call("cuMemFree_v2", &(cuMemFree_v2_params){buffers[2]}, CUDA_SUCCESS);
    free(functions);
}
