/* The least that any tracer costs: an injection that has CUPTI record kernels, and discards them.
 * FLOOR_SETTING changes one thing: a setting, the kind of record, or that it records `nothing`. */
#include <cupti.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    BUFFER_BYTES = 1 << 20
};

__attribute__((visibility("default"))) int InitializeInjection(void);

static void CUPTIAPI on_request(uint8_t **buffer, size_t *size, size_t *most_records)
{
    *buffer = malloc(BUFFER_BYTES);
    *size = *buffer ? BUFFER_BYTES : 0;
    *most_records = 0;
}

static void CUPTIAPI on_completion(CUcontext context, uint32_t stream, uint8_t *buffer, size_t size,
                                   size_t used)
{
    (void)context, (void)stream, (void)size, (void)used;
    free(buffer);
}

static CUptiResult change(const char *setting)
{
    uint8_t no = 0;
    size_t bytes = (size_t)64 << 20;
    if (strcmp(setting, "device-memory") == 0)
        return cuptiActivitySetAttribute(CUPTI_ACTIVITY_ATTR_MEM_ALLOCATION_TYPE_HOST_PINNED,
                                         &(size_t){sizeof no}, &no);
    if (strcmp(setting, "large-buffer") == 0)
        return cuptiActivitySetAttribute(CUPTI_ACTIVITY_ATTR_DEVICE_BUFFER_SIZE,
                                         &(size_t){sizeof bytes}, &bytes);
    if (strcmp(setting, "latency") == 0)
        return cuptiActivityEnableLatencyTimestamps(1);
    if (strcmp(setting, "graphs-and-peers") == 0)
        return cuptiActivityEnable(CUPTI_ACTIVITY_KIND_MEMCPY2);
    if (strcmp(setting, "hardware") != 0)
        return CUPTI_SUCCESS;
#if CUPTI_API_VERSION >= 26
    return cuptiActivityEnableHWTrace(1);
#else
    return CUPTI_ERROR_NOT_SUPPORTED;
#endif
}

int InitializeInjection(void)
{
    const char *setting = getenv("FLOOR_SETTING");
    setting = setting ? setting : "";
    CUptiResult result = cuptiActivityRegisterCallbacks(on_request, on_completion);
    if (result == CUPTI_SUCCESS)
        result = change(setting);
    if (result == CUPTI_SUCCESS && strcmp(setting, "nothing") != 0)
        result = cuptiActivityEnable(strstr(setting, "graphs") ? CUPTI_ACTIVITY_KIND_GRAPH_TRACE
                                     : strcmp(setting, "serial") == 0
                                         ? CUPTI_ACTIVITY_KIND_KERNEL
                                         : CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL);
    const char *name = "";
    if (result != CUPTI_SUCCESS && cuptiGetResultString(result, &name) == CUPTI_SUCCESS)
        fprintf(stderr, "refused: %s\n", name);
    return 1;
}
