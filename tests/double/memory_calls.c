#include "tests/double/memory_calls.h"

#include "base/array.h"
#include "tests/double/double.h"

#include <cupti.h>

#define FIRST_ADDRESS UINT64_C(0x7e0000000000)
#define FIRST_MAPPED UINT64_C(0x7d0000000000)
#define MIB_BYTES (UINT64_C(1) << 20)

enum {
    STREAM = 13,
    MOST_LIVE = 4096,
};

static struct {
    CUdeviceptr end;
    bool is_of_pool;
} live[MOST_LIVE + 1] = {{.end = FIRST_ADDRESS}};
static size_t live_count;
static CUmemGenericAllocationHandle last_handle = 0x1000;
static size_t mapped_bytes;

void memory_name_calls(long unused)
{
    (void)unused;
    static const char *const names[] = {"cuMemAlloc_v2",  "cuMemFree_v2", "cuMemAllocAsync",
                                        "cuMemFreeAsync", "cuMemCreate",  "cuMemRelease",
                                        "cuMemMap",       "cuMemUnmap"};
    for (uint32_t i = 0; i < COUNT_OF(names); i++)
        cupti_name_call(400 + i, names[i]);
}

static void request(long size, bool is_of_pool, CUresult result)
{
    CUdeviceptr address = live[live_count].end;
    cuMemAllocAsync_params call = {
        .dptr = &address, .bytesize = (size_t)size * MIB_BYTES, .hStream = handle_of(STREAM)};
    cupti_make_call(is_of_pool ? "cuMemAllocAsync" : "cuMemAlloc_v2", &call, (int)result);
    if (result == CUDA_SUCCESS && live_count < MOST_LIVE) {
        live[++live_count].end = address + call.bytesize;
        live[live_count].is_of_pool = is_of_pool;
    }
}

void memory_allocate(long size)
{
    request(size, false, CUDA_SUCCESS);
}

void memory_take_from_pool(long size)
{
    request(size, true, CUDA_SUCCESS);
}

void memory_be_refused(long size)
{
    request(size, false, CUDA_ERROR_OUT_OF_MEMORY);
}

void memory_free(long unused)
{
    (void)unused;
    if (!live_count)
        return;
    const char *name = live[live_count--].is_of_pool ? "cuMemFreeAsync" : "cuMemFree_v2";
    cupti_make_call(
        name, &(cuMemFreeAsync_params){.dptr = live[live_count].end, .hStream = handle_of(STREAM)},
        CUDA_SUCCESS);
}

void memory_map(long size)
{
    size_t bytes = (size_t)size * MIB_BYTES;
    CUmemAllocationProp wanted = {.location = {.type = CU_MEM_LOCATION_TYPE_DEVICE}};
    last_handle++;
    cupti_make_call("cuMemCreate",
                    &(cuMemCreate_params){.handle = &last_handle, .size = bytes, .prop = &wanted},
                    CUDA_SUCCESS);
    cupti_make_call("cuMemMap",
                    &(cuMemMap_params){
                        .ptr = FIRST_MAPPED + mapped_bytes, .size = bytes, .handle = last_handle},
                    CUDA_SUCCESS);
    mapped_bytes += bytes;
}

void memory_release(long unused)
{
    (void)unused;
    cupti_make_call("cuMemRelease", &(cuMemRelease_params){.handle = last_handle}, CUDA_SUCCESS);
}

void memory_unmap(long unused)
{
    (void)unused;
    cupti_make_call("cuMemUnmap", &(cuMemUnmap_params){.ptr = FIRST_MAPPED, .size = mapped_bytes},
                    CUDA_SUCCESS);
    mapped_bytes = 0;
}
