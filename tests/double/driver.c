/* The driver's queries, and its way of loading an injected library. */
#include "tests/double/double.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <cuda.h>

#if CUDA_VERSION < 12040
struct CUgreenCtx_st;
CUresult cuCtxFromGreenCtx(CUcontext *context, struct CUgreenCtx_st *green);
CUresult cuFuncGetParamInfo(CUfunction handle, size_t index, size_t *offset, size_t *size);
#endif

static const struct record *_Atomic device;

void driver_set_device(const struct record *record)
{
    device = record;
}

CUresult cuInit(unsigned flags)
{
    const char *path = getenv("CUDA_INJECTION64_PATH");
    void *library = path && !flags ? dlopen(path, RTLD_NOW) : NULL;
    void *symbol = library ? dlsym(library, "InitializeInjection") : NULL;
    int (*initialize)(void);
    memcpy(&initialize, &symbol, sizeof symbol);
    return !initialize || initialize() == 1 ? CUDA_SUCCESS : CUDA_ERROR_UNKNOWN;
}

CUresult cuDriverGetVersion(int *version)
{
    *version = CUDA_VERSION;
    return CUDA_SUCCESS;
}

static CUresult check_ordinal(CUdevice ordinal)
{
    return ordinal == (CUdevice)device->as.device.device ? CUDA_SUCCESS : CUDA_ERROR_INVALID_DEVICE;
}

CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute which, CUdevice ordinal)
{
    const struct record_device *limits = &device->as.device;
    const int values[CU_DEVICE_ATTRIBUTE_MAX] = {
        [CU_DEVICE_ATTRIBUTE_KERNEL_EXEC_TIMEOUT] = (limits->flags & DEVICE_WATCHDOG) != 0,
        [CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR] = limits->major,
        [CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR] = limits->minor,
        [CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE] = 1000 * limits->memory_gb_per_s,
        [CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH] = 4000,
        [CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT] = limits->sms,
        [CU_DEVICE_ATTRIBUTE_ASYNC_ENGINE_COUNT] = limits->copy_engines,
        [CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR] = limits->sm_threads,
        [CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR] = limits->sm_blocks,
        [CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR] = limits->sm_registers,
        [CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR] = limits->sm_shared_bytes,
        [CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_BLOCK] = limits->block_registers,
        [CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN] = limits->block_shared_bytes,
        [CU_DEVICE_ATTRIBUTE_RESERVED_SHARED_MEMORY_PER_BLOCK] = limits->reserved_shared_bytes,
    };
    *value = which < CU_DEVICE_ATTRIBUTE_MAX ? values[which] : 0;
    return check_ordinal(ordinal);
}

CUresult cuDeviceGetCount(int *count)
{
    *count = (device != NULL) + (getenv("SECOND_GPU") != NULL);
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxGetState(CUdevice ordinal, unsigned *flags, int *is_active)
{
    *flags = 0;
    *is_active = 1;
    return check_ordinal(ordinal);
}

/* There is no context to wait for: its work ends as it is launched. */
CUresult cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice ordinal)
{
    (void)ordinal;
    *context = NULL;
    return CUDA_ERROR_NOT_SUPPORTED;
}

CUresult cuStreamGetCtx(CUstream stream, CUcontext *context)
{
    *context = context_of_stream(stream);
    return CUDA_SUCCESS;
}

CUresult cuCtxFromGreenCtx(CUcontext *context, struct CUgreenCtx_st *green)
{
    *context = (void *)green;
    return CUDA_SUCCESS;
}

/* It knows only the addresses of pools, so any other counts as the host's. */
CUresult cuPointerGetAttributes(unsigned count, CUpointer_attribute *attributes, void **values,
                                CUdeviceptr address)
{
    struct driver_pool *pool = driver_pool_at(address);
    for (unsigned i = 0; i < count; i++) {
        if (attributes[i] == CU_POINTER_ATTRIBUTE_MEMORY_TYPE)
            *(unsigned *)values[i] = !pool              ? 0
                                     : pool->is_on_host ? CU_MEMORYTYPE_HOST
                                                        : CU_MEMORYTYPE_DEVICE;
        else if (attributes[i] == CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE)
            *(void **)values[i] = pool;
        else if (attributes[i] == CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL && pool)
            *(int *)values[i] = 0;
    }
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetName(char *name, int size, CUdevice ordinal)
{
    snprintf(name, (size_t)size, "%s", device->text);
    return check_ordinal(ordinal);
}

CUresult cuDeviceGetUuid_v2(CUuuid *uuid, CUdevice ordinal)
{
    const char *serial = getenv("GPU_SERIAL");
    memcpy(uuid->bytes, device->as.device.uuid, sizeof uuid->bytes);
    if (serial)
        snprintf(uuid->bytes, sizeof uuid->bytes, "%s", serial);
    return check_ordinal(ordinal);
}

CUresult cuDeviceTotalMem_v2(size_t *bytes, CUdevice ordinal)
{
    *bytes = device->as.device.memory_bytes;
    return check_ordinal(ordinal);
}

/* A function's handle is its record. */
CUresult cuFuncGetAttribute(int *value, CUfunction_attribute which, CUfunction handle)
{
    const struct record_function *function = &((const struct record *)(void *)handle)->as.function;
    *value =
        (int)(which == CU_FUNC_ATTRIBUTE_NUM_REGS ? function->registers : function->local_bytes);
    return CUDA_SUCCESS;
}

static bool (*find_parameter)(const void *handle, size_t index, size_t *offset, size_t *size);

void driver_set_parameters(bool (*find)(const void *handle, size_t index, size_t *offset,
                                        size_t *size))
{
    find_parameter = find;
}

CUresult cuFuncGetParamInfo(CUfunction handle, size_t index, size_t *offset, size_t *size)
{
    if (find_parameter)
        return find_parameter(handle, index, offset, size) ? CUDA_SUCCESS
                                                           : CUDA_ERROR_INVALID_VALUE;
    struct driver_arguments all;
    *offset = index ? sizeof all.first : 0;
    *size = index ? sizeof all.second : sizeof all.first;
    return handle && index < 2 ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}
