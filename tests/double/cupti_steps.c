/* The steps that only the stand-in can take. */
#include "base/array.h"
#include "tests/double/double.h"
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

const struct step platform_steps[] = {
    {"subscribe", subscribe}, {"take-over", take_over}, {"drop", drop}};
const size_t platform_step_count = COUNT_OF(platform_steps);
