#include "agent/activity.h"

#include "agent/buffers.h"
#include "agent/libraries.h"
#include "agent/publish.h"
#include "agent/translate.h"
#include "base/clock.h"

#include <errno.h>

/* Not SYNCHRONIZATION or CUDA_EVENT, which more than double the cost of tracing, and not KERNEL,
 * which serializes the program. */
static const CUpti_ActivityKind kinds[] = {
    CUPTI_ACTIVITY_KIND_CONTEXT,           CUPTI_ACTIVITY_KIND_STREAM,
    CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, CUPTI_ACTIVITY_KIND_MEMCPY,
    CUPTI_ACTIVITY_KIND_MEMCPY2,           CUPTI_ACTIVITY_KIND_MEMSET,
    CUPTI_ACTIVITY_KIND_OVERHEAD,
};

/* Buffers complete on CUPTI's thread and on any thread that flushes. */
static pthread_mutex_t translation = PTHREAD_MUTEX_INITIALIZER;

static uint64_t CUPTIAPI on_timestamp(void)
{
    return (uint64_t)clock_now_ns();
}

static void CUPTIAPI on_buffer_requested(uint8_t **buffer, size_t *size, size_t *max_records)
{
    *buffer = buffers_take();
    *size = *buffer ? BUFFER_BYTES : 0;
    *max_records = 0;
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
    uint64_t unfinished = 0;
    CUpti_Activity *activity = NULL;
    pthread_mutex_lock(&translation);
    while (used && cupti.ActivityGetNextRecord(buffer, used, &activity) == CUPTI_SUCCESS)
        unfinished += !translate_activity(activity);
    pthread_mutex_unlock(&translation);
    if (unfinished)
        publish_health(HEALTH_UNFINISHED, unfinished, NULL);
    publish_cupti_drops();
    buffers_give_back(buffer);
    errno = saved_errno;
}

bool activity_start(struct error *error)
{
    if (!buffers_create(error) ||
        !cupti_check(cupti.ActivityRegisterTimestampCallback(on_timestamp),
                     "cuptiActivityRegisterTimestampCallback", error) ||
        !cupti_check(cupti.ActivityRegisterCallbacks(on_buffer_requested, on_buffer_completed),
                     "cuptiActivityRegisterCallbacks", error))
        return false;
    cupti.SetThreadIdType(CUPTI_ACTIVITY_THREAD_ID_TYPE_SYSTEM);
    /* Otherwise CUPTI clears each buffer inside the launch that asked for it. */
    uint8_t is_zeroed = 1;
    size_t size = sizeof is_zeroed;
    cupti.ActivitySetAttribute(CUPTI_ACTIVITY_ATTR_ZEROED_OUT_ACTIVITY_BUFFER, &size, &is_zeroed);

    for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++)
        if (!cupti_check(cupti.ActivityEnable(kinds[i]), "cuptiActivityEnable", error))
            return false;
    return true;
}

void activity_stop(void)
{
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++)
        cupti.ActivityDisable(kinds[i]);
}

void activity_flush(bool everything)
{
    cupti.ActivityFlushAll(everything ? CUPTI_ACTIVITY_FLAG_FLUSH_FORCED : 0);
    publish_cupti_drops();
}
