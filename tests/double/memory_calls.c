#include "tests/double/memory_calls.h"

#include "base/array.h"
#include "base/clock.h"
#include "tests/double/double.h"

#include <cupti.h>

#define FIRST_ADDRESS UINT64_C(0x7e0000000000)
#define FIRST_MAPPED UINT64_C(0x7d0000000000)
#define FIRST_OF_POOLS UINT64_C(0x700000000000)
#define POOL_SPAN (UINT64_C(1) << 40)
#define MIB_BYTES (UINT64_C(1) << 20)

enum {
    STREAM = 13,
    MOST_LIVE = 4096,
};

static struct {
    CUdeviceptr address;
    size_t bytes;
    struct driver_pool *pool; /* or NULL */
} live[MOST_LIVE];
static size_t live_count;
static size_t current_pool;
static CUmemGenericAllocationHandle last_handle = 0x1000;
static size_t mapped_bytes;

void memory_name_calls(long unused)
{
    (void)unused;
    static const char *const names[] = {"cuMemAlloc_v2",
                                        "cuMemFree_v2",
                                        "cuMemAllocAsync",
                                        "cuMemAllocFromPoolAsync",
                                        "cuMemFreeAsync",
                                        "cuMemCreate",
                                        "cuMemRelease",
                                        "cuMemMap",
                                        "cuMemUnmap",
                                        "cuMemPoolDestroy",
                                        "cuGraphInstantiateWithFlags",
                                        "cuStreamBeginCapture_v2",
                                        "cuStreamEndCapture"};
    for (uint32_t i = 0; i < COUNT_OF(names); i++)
        cupti_name_call(400 + i, names[i]);
}

/* After the last live allocation of the same pool, or of none. */
static CUdeviceptr next_address(const struct driver_pool *pool)
{
    for (size_t at = live_count; at-- > 0;)
        if (live[at].pool == pool)
            return live[at].address + live[at].bytes;
    return pool ? pool->first : FIRST_ADDRESS;
}

static void request(long size, struct driver_pool *pool, CUresult result)
{
    CUdeviceptr address = next_address(pool);
    cuMemAllocAsync_params call = {
        .dptr = &address, .bytesize = (size_t)size * MIB_BYTES, .hStream = handle_of(STREAM)};
    if (pool && pool->reserved_bytes < address + call.bytesize - pool->first)
        pool->reserved_bytes = address + call.bytesize - pool->first;
    if (pool && pool != driver_pool(0))
        cupti_make_call("cuMemAllocFromPoolAsync",
                        &(cuMemAllocFromPoolAsync_params){.dptr = &address,
                                                          .bytesize = call.bytesize,
                                                          .pool = (void *)pool,
                                                          .hStream = call.hStream},
                        (int)result);
    else
        cupti_make_call(pool ? "cuMemAllocAsync" : "cuMemAlloc_v2", &call, (int)result);
    if (result == CUDA_SUCCESS && live_count < MOST_LIVE) {
        live[live_count].address = address;
        live[live_count].bytes = call.bytesize;
        live[live_count++].pool = pool;
    }
}

void memory_allocate(long size)
{
    request(size, NULL, CUDA_SUCCESS);
}

void memory_take_from_pool(long size)
{
    struct driver_pool *pool = driver_pool(current_pool);
    pool->is_destroyed = false;
    pool->first = FIRST_OF_POOLS + current_pool * POOL_SPAN;
    pool->end = pool->first + POOL_SPAN;
    request(size, pool, CUDA_SUCCESS);
}

void memory_be_refused(long size)
{
    request(size, NULL, CUDA_ERROR_OUT_OF_MEMORY);
}

void memory_free(long unused)
{
    (void)unused;
    if (!live_count)
        return;
    const char *name = live[--live_count].pool ? "cuMemFreeAsync" : "cuMemFree_v2";
    cupti_make_call(
        name,
        &(cuMemFreeAsync_params){.dptr = live[live_count].address, .hStream = handle_of(STREAM)},
        CUDA_SUCCESS);
}

void memory_choose_pool(long number)
{
    current_pool = (size_t)number;
}

void memory_choose_host_pool(long number)
{
    memory_choose_pool(number);
    driver_pool(current_pool)->is_on_host = true;
}

void memory_set_reserve(long size)
{
    driver_pool(current_pool)->reserved_bytes = (size_t)size * MIB_BYTES;
}

void memory_destroy_pool(long unused)
{
    (void)unused;
    struct driver_pool *pool = driver_pool(current_pool);
    cupti_make_call("cuMemPoolDestroy", &(cuMemPoolDestroy_params){.pool = (void *)pool},
                    CUDA_SUCCESS);
    pool->is_destroyed = true;
    pool->reserved_bytes = 0;
    current_pool = 0;
}

void memory_instantiate(long size)
{
    CUgraph graph = driver_graph(size ? CU_GRAPH_NODE_TYPE_MEM_ALLOC : CU_GRAPH_NODE_TYPE_EMPTY);
    CUgraphExec instance = handle_of(1);
    cupti_make_call(
        "cuGraphInstantiateWithFlags",
        &(cuGraphInstantiateWithFlags_params){.phGraphExec = &instance, .hGraph = graph},
        CUDA_SUCCESS);
    if (size)
        driver_set_graph_memory((size_t)size * MIB_BYTES);
}

void memory_capture(long milliseconds)
{
    const uintptr_t parameters[3] = {STREAM};
    driver_set_capturing(true);
    clock_sleep(milliseconds * MILLISECOND_NS);
    cupti_make_call("cuStreamBeginCapture_v2", parameters, CUDA_SUCCESS);
    clock_sleep(milliseconds * MILLISECOND_NS);
    cupti_make_call("cuStreamEndCapture", parameters, CUDA_SUCCESS);
    driver_set_capturing(false);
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
