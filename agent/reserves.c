#include "agent/reserves.h"

#include "agent/activity.h"
#include "agent/captures.h"
#include "agent/libraries.h"
#include "agent/publish.h"
#include "agent/seen.h"
#include "base/clock.h"

#define LONGEST_WAIT_NS SECOND_NS
#define POLL_NS (20 * MICROSECOND_NS)

enum {
    /* Choices. What does not fit is not asked about. */
    MOST_DEVICES = 64,
    MOST_POOLS = 32, /* of each */

    PIECE_BITS = 21, /* the driver maps memory in pieces of 2 MiB, so each is of one pool */
};

static struct gpu {
    _Atomic CUmemoryPool pools[MOST_POOLS];
    atomic_bool has_graph_memory, has_launched;
    _Atomic int64_t code_bytes;
    struct record_reserve published;
} gpus[MOST_DEVICES];

static int64_t tracer_bytes;
static atomic_uint forgettings;
static atomic_bool is_asking;
static pthread_mutex_t adding = PTHREAD_MUTEX_INITIALIZER;

static void forget(struct gpu *gpu)
{
    for (size_t i = 0; i < MOST_POOLS; i++)
        gpu->pools[i] = NULL;
    gpu->has_graph_memory = gpu->has_launched = false;
    gpu->code_bytes = 0;
}

void reserves_start(void)
{
    tracer_bytes = activity_device_bytes();
    for (struct gpu *gpu = gpus; gpu < gpus + MOST_DEVICES; gpu++) {
        forget(gpu);
        gpu->published = (struct record_reserve){0};
    }
}

static void add_pool(struct gpu *gpu, CUmemoryPool pool)
{
    size_t vacant = MOST_POOLS;
    bool is_known = false;
    pthread_mutex_lock(&adding);
    for (size_t i = 0; i < MOST_POOLS; i++) {
        is_known |= gpu->pools[i] == pool;
        vacant = gpu->pools[i] ? vacant : i;
    }
    if (!is_known && vacant < MOST_POOLS)
        gpu->pools[vacant] = pool;
    pthread_mutex_unlock(&adding);
}

/* The address tells its pool. Asking a device for its default pool could create one. What is
 * allocated in a capture is a graph's. */
void reserves_note_pool_use(uint64_t address)
{
    if (captures_are_open() || !driver.get_pointer_attributes ||
        !seen_first_time(seen_mix(seen_mix(RECORD_RESERVE, forgettings), address >> PIECE_BITS)))
        return;
    CUpointer_attribute attributes[] = {
        CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE, CU_POINTER_ATTRIBUTE_MEMORY_TYPE,
        CU_POINTER_ATTRIBUTE_IS_MANAGED, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL};
    CUmemoryPool pool = NULL;
    unsigned type = 0;
    unsigned is_managed = 0;
    int ordinal = -1;
    void *values[] = {(void *)&pool, &type, &is_managed, &ordinal};
    if (driver.get_pointer_attributes(sizeof values / sizeof *values, attributes, values,
                                      address) == CUDA_SUCCESS &&
        pool && type == CU_MEMORYTYPE_DEVICE && !is_managed && ordinal >= 0 &&
        ordinal < MOST_DEVICES)
        add_pool(&gpus[ordinal], pool);
}

static struct gpu *gpu_of(CUcontext context)
{
    uint32_t device;
    return context && cupti.GetDeviceId(context, &device) == CUPTI_SUCCESS && device < MOST_DEVICES
               ? &gpus[device]
               : NULL;
}

void reserves_note_graph(CUcontext context)
{
    struct gpu *gpu = gpu_of(context);
    if (gpu)
        gpu->has_graph_memory = true;
}

void reserves_note_kernel(uint32_t device, uint32_t code_bytes)
{
    if (device >= MOST_DEVICES)
        return;
    gpus[device].has_launched = true;
    gpus[device].code_bytes += code_bytes;
}

void reserves_forget_code(void)
{
    for (struct gpu *gpu = gpus; gpu < gpus + MOST_DEVICES; gpu++)
        gpu->code_bytes = 0;
}

/* A round that begins from now on cannot find what was forgotten. The wait has an end, since this
 * thread may hold a lock of the driver's that the question needs. */
static void finish_forgetting(void)
{
    forgettings++;
    for (int64_t due_ns = clock_now_ns() + LONGEST_WAIT_NS; is_asking && clock_now_ns() < due_ns;)
        clock_sleep(POLL_NS);
}

void reserves_forget_pool(CUmemoryPool pool)
{
    for (struct gpu *gpu = gpus; gpu < gpus + MOST_DEVICES; gpu++)
        for (size_t i = 0; i < MOST_POOLS; i++)
            if (gpu->pools[i] == pool)
                atomic_compare_exchange_strong(&gpu->pools[i], &(CUmemoryPool){pool}, NULL);
    finish_forgetting();
}

/* A pool that outlives the context is found again at its next use. */
void reserves_forget_context(CUcontext context)
{
    struct gpu *gpu = gpu_of(context);
    if (gpu)
        forget(gpu);
    finish_forgetting();
}

/* In the usual mode, a question about a pool would invalidate a capture that another thread has
 * just begun. The mode is this thread's own, so it need not be put back. */
static bool relax(void)
{
    return driver.exchange_capture_mode &&
           driver.exchange_capture_mode(&(CUstreamCaptureMode){CU_STREAM_CAPTURE_MODE_RELAXED}) ==
               CUDA_SUCCESS;
}

static int64_t ask_pools(const struct gpu *gpu)
{
    int64_t all_bytes = 0;
    for (size_t i = 0; i < MOST_POOLS; i++) {
        CUmemoryPool pool = gpu->pools[i];
        cuuint64_t bytes = 0;
        if (pool && (!driver.get_pool_attribute || !relax() ||
                     driver.get_pool_attribute(pool, CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT,
                                               &bytes) != CUDA_SUCCESS))
            return -1;
        all_bytes += (int64_t)bytes;
    }
    return all_bytes;
}

static int64_t ask_graphs(CUdevice device)
{
    cuuint64_t bytes = 0;
    if (gpus[device].has_graph_memory &&
        (!driver.get_graph_memory || !relax() ||
         driver.get_graph_memory(device, CU_GRAPH_MEM_ATTR_RESERVED_MEM_CURRENT, &bytes) !=
             CUDA_SUCCESS))
        return -1;
    return (int64_t)bytes;
}

void reserves_publish(void)
{
    for (CUdevice device = 0; device < MOST_DEVICES && !captures_are_open(); device++) {
        struct gpu *gpu = &gpus[device];
        struct record_reserve now = {0};
        is_asking = true;
        now.bytes[RESERVE_POOLS] = ask_pools(gpu);
        now.bytes[RESERVE_GRAPHS] = ask_graphs(device);
        is_asking = false;
        now.bytes[RESERVE_CODE] = gpu->code_bytes;
        now.bytes[RESERVE_TRACING] = gpu->has_launched ? tracer_bytes : 0;
        if (memcmp(now.bytes, gpu->published.bytes, sizeof now.bytes) == 0)
            continue;
        now.at_ns = clock_now_ns();
        now.device = (uint32_t)device + 1;
        if (publish(&(struct record){.type = RECORD_RESERVE, .as.reserve = now}))
            gpu->published = now;
    }
}
