#include "agent/activity.h"

#include "agent/buffers.h"
#include "agent/libraries.h"
#include "agent/names.h"
#include "agent/publish.h"
#include "agent/translate.h"
#include "base/clock.h"

#include <errno.h>

#define STOP_WAIT_NS (300 * MILLISECOND_NS)

static const CUpti_ActivityKind lasting_kinds[] = {CUPTI_ACTIVITY_KIND_CONTEXT,
                                                   CUPTI_ACTIVITY_KIND_STREAM};

/* Not SYNCHRONIZATION or CUDA_EVENT, which more than double the cost of tracing, and not KERNEL,
 * which serializes the program. */
static const CUpti_ActivityKind work_kinds[] = {
    CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL,
    CUPTI_ACTIVITY_KIND_MEMCPY,
    CUPTI_ACTIVITY_KIND_MEMCPY2,
    CUPTI_ACTIVITY_KIND_MEMSET,
    CUPTI_ACTIVITY_KIND_OVERHEAD,
    CUPTI_ACTIVITY_KIND_GRAPH_TRACE, /* takes the place of the nodes' records; only on request */
};
static _Atomic size_t work_kind_count;
static atomic_bool is_watching, expects_peers;

static _Atomic uint64_t signs_of_life;
static atomic_bool is_stopping; /* what is still running then is simply outside the recording */

/* Buffers complete on CUPTI's thread and on any thread that flushes. */
static pthread_mutex_t translation = PTHREAD_MUTEX_INITIALIZER;

static uint64_t CUPTIAPI on_timestamp(void)
{
    return (uint64_t)clock_now_ns();
}

static void CUPTIAPI on_buffer_requested(uint8_t **buffer, size_t *size, size_t *max_records)
{
    int saved_errno = errno;
    signs_of_life++;
    *buffer = buffers_take();
    *size = *buffer ? BUFFER_BYTES : 0;
    *max_records = 0;
    errno = saved_errno;
}

static void publish_cupti_drops(void)
{
    size_t dropped = 0;
    if (cupti.ActivityGetNumDroppedRecords(NULL, 0, &dropped) == CUPTI_SUCCESS && dropped)
        publish_health(HEALTH_CUPTI_DROPPED, dropped, NULL);
}

static void CUPTIAPI on_buffer_completed(CUcontext context, uint32_t stream, uint8_t *buffer,
                                         size_t size, size_t used)
{
    (void)context, (void)stream, (void)size;
    int saved_errno = errno;
    signs_of_life++;
    uint64_t unfinished = 0;
    CUpti_Activity *activity = NULL;
    pthread_mutex_lock(&translation);
    while (used && cupti.ActivityGetNextRecord(buffer, used, &activity) == CUPTI_SUCCESS)
        unfinished += !translate_activity(activity);
    pthread_mutex_unlock(&translation);
    if (unfinished && !is_stopping)
        publish_health(HEALTH_UNFINISHED, unfinished, NULL);
    publish_cupti_drops();
    buffers_give_back(buffer);
    errno = saved_errno;
}

bool activity_start(bool is_late, bool times_whole_graphs, struct error *error)
{
    pthread_mutex_lock(&translation);
    names_forget();
    pthread_mutex_unlock(&translation);
    is_stopping = false;
    work_kind_count = sizeof work_kinds / sizeof *work_kinds - !times_whole_graphs;
    expects_peers = !times_whole_graphs;
    buffers_prepare();
    if (!cupti_check(cupti.ActivityRegisterTimestampCallback(on_timestamp),
                     "cuptiActivityRegisterTimestampCallback", error) ||
        !cupti_check(cupti.ActivityRegisterCallbacks(on_buffer_requested, on_buffer_completed),
                     "cuptiActivityRegisterCallbacks", error))
        return false;
    cupti.SetThreadIdType(CUPTI_ACTIVITY_THREAD_ID_TYPE_SYSTEM);
    /* Otherwise CUPTI clears each buffer inside the launch that asked for it. */
    uint8_t is_zeroed = 1;
    size_t size = sizeof is_zeroed;
    cupti.ActivitySetAttribute(CUPTI_ACTIVITY_ATTR_ZEROED_OUT_ACTIVITY_BUFFER, &size, &is_zeroed);

    for (size_t i = 0; i < sizeof lasting_kinds / sizeof *lasting_kinds; i++)
        if (!cupti_check(
                (is_late ? cupti.ActivityEnableAndDump : cupti.ActivityEnable)(lasting_kinds[i]),
                "cuptiActivityEnable", error))
            return false;
    return true;
}

static bool read_attribute(CUpti_ActivityAttribute attribute, void *value, size_t size)
{
    return cupti.ActivityGetAttribute(attribute, &size, value) == CUPTI_SUCCESS;
}

int64_t activity_device_bytes(void)
{
    size_t each_bytes = 0;
    size_t count = 0;
    uint8_t is_on_host = 0;
    bool is_known =
        read_attribute(CUPTI_ACTIVITY_ATTR_DEVICE_BUFFER_SIZE, &each_bytes, sizeof each_bytes) &&
        read_attribute(CUPTI_ACTIVITY_ATTR_DEVICE_BUFFER_PRE_ALLOCATE_VALUE, &count,
                       sizeof count) &&
        read_attribute(CUPTI_ACTIVITY_ATTR_MEM_ALLOCATION_TYPE_HOST_PINNED, &is_on_host,
                       sizeof is_on_host);
    return is_known && !is_on_host ? (int64_t)(each_bytes * count) : 0;
}

bool activity_watch(bool is_on, struct error *error)
{
    is_watching = is_on;
    for (size_t i = 0; i < work_kind_count; i++) {
        if (work_kinds[i] == CUPTI_ACTIVITY_KIND_MEMCPY2 && !expects_peers)
            continue;
        if (!is_on)
            cupti.ActivityDisable(work_kinds[i]);
        else if (!cupti_check(cupti.ActivityEnable(work_kinds[i]), "cuptiActivityEnable", error))
            return false;
    }
    return true;
}

void activity_expect_peers(void)
{
    struct error error;
    if (!atomic_exchange(&expects_peers, true) && is_watching &&
        !cupti_check(cupti.ActivityEnable(CUPTI_ACTIVITY_KIND_MEMCPY2), "cuptiActivityEnable",
                     &error))
        publish_health(HEALTH_CUPTI_ERROR, 0, error.text);
}

void activity_flush(void)
{
    cupti.ActivityFlushAll(0);
    publish_cupti_drops();
}

void activity_flush_all(void)
{
    cupti.ActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
    publish_cupti_drops();
}

void activity_stop(void)
{
    is_stopping = true;
    activity_watch(false, NULL);
    for (size_t i = 0; i < sizeof lasting_kinds / sizeof *lasting_kinds; i++)
        cupti.ActivityDisable(lasting_kinds[i]);
    int64_t deadline_ns = clock_now_ns() + STOP_WAIT_NS;
    for (activity_flush(); buffers_are_out() && clock_now_ns() < deadline_ns; activity_flush())
        clock_sleep(5 * MILLISECOND_NS);
    activity_flush_all();
}

uint64_t activity_signs_of_life(void)
{
    return signs_of_life;
}

int64_t activity_abandon(void)
{
    buffers_write_off();
    pthread_mutex_lock(&translation);
    int64_t end_ns = translate_latest_end_ns();
    pthread_mutex_unlock(&translation);
    return end_ns;
}
