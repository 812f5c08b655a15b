/* CUPTI's subscriber and buffers. It gives only what was enabled, and only when a buffer is full or
 * flushed. */
#include "base/clock.h"
#include "tests/double/double.h"

#include <pthread.h>
#include <stdatomic.h>

#include <cupti.h>

#if CUDA_VERSION < 12030
CUptiResult cuptiGetGraphExecId(CUgraphExec graph, uint32_t *id);
#endif

enum {
    CALLBACK_IDS = 2048,
    DOMAINS = 16,
    KINDS = 128,
    LASTING = 256,
};

static struct {
    _Atomic CUpti_CallbackFunc subscriber;
    struct record lasting[LASTING]; /* contexts and streams, for a late start */
    _Atomic size_t lasting_count;
    _Atomic bool is_enabled[DOMAINS][CALLBACK_IDS];
    const char *call_names[CALLBACK_IDS];
    _Atomic bool records[KINDS];
    CUpti_BuffersCallbackRequestFunc request;
    CUpti_BuffersCallbackCompleteFunc complete;
    _Atomic size_t dropped;
    _Atomic bool holds_buffer;
    _Atomic int64_t launch_delay_ns;
    atomic_int delayed_launches;

    pthread_mutex_t lock; /* guards the buffer */
    uint8_t *buffer;
    size_t size, used;
} state = {.lock = PTHREAD_MUTEX_INITIALIZER};

#define THE_CONTEXT ((CUcontext)handle_of(FIRST_CONTEXT))

void cupti_name_call(uint32_t id, const char *name)
{
    state.call_names[id] = name;
}

static void notify(CUpti_CallbackDomain domain, CUpti_CallbackId id, const void *data)
{
    CUpti_CallbackFunc subscriber = state.subscriber;
    if (subscriber && state.is_enabled[domain][id])
        subscriber(NULL, domain, id, data);
}

void cupti_create_context(void)
{
    notify(CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_CONTEXT_CREATED,
           &(CUpti_ResourceData){.context = THE_CONTEXT});
}

void cupti_load_module(const void *cubin, size_t size)
{
    CUpti_ModuleResourceData module = {.cubinSize = size, .pCubin = cubin};
    notify(CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_MODULE_LOADED,
           &(CUpti_ResourceData){.context = THE_CONTEXT, .resourceDescriptor = &module});
}

void cupti_unload_module(void)
{
    notify(CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_MODULE_UNLOAD_STARTING,
           &(CUpti_ResourceData){.context = THE_CONTEXT});
}

void cupti_destroy_context(void)
{
    notify(CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING,
           &(CUpti_ResourceData){.context = THE_CONTEXT});
    pthread_mutex_lock(&state.lock);
    state.used = 0;
    pthread_mutex_unlock(&state.lock);
}

/* Lays the arguments out as the driver's prototypes have them. */
static void fill_parameters(uintptr_t *parameters, const struct record_call *call,
                            const struct record *function)
{
    const char *name = state.call_names[call->name];
    bool event_is_first = strncmp(name, "cuEvent", strlen("cuEvent")) == 0;
    if (function) {
        parameters[strstr(name, "KernelEx") != NULL] = (uintptr_t)function;
    } else if (strncmp(name, "cuGraphLaunch", strlen("cuGraphLaunch")) == 0) {
        parameters[1] = call->stream;
    } else if (call->bytes) {
        parameters[1] = call->bytes;
    } else {
        parameters[event_is_first] = call->stream;
        parameters[!event_is_first] = call->event;
    }
}

static void report_call(CUpti_ApiCallbackSite site, const struct record_call *call,
                        const struct record *function)
{
    uintptr_t parameters[16] = {0};
    CUresult result = (CUresult)call->result;
    fill_parameters(parameters, call, function);
    CUpti_CallbackData data = {.callbackSite = site,
                               .functionName = state.call_names[call->name],
                               .functionParams = parameters,
                               .functionReturnValue = site == CUPTI_API_EXIT ? &result : NULL,
                               .symbolName = function ? function->text : NULL,
                               .context = call->context ? THE_CONTEXT : NULL,
                               .contextUid = call->context,
                               .correlationId = call->correlation};
    notify(CUPTI_CB_DOMAIN_DRIVER_API, call->name, &data);
}

static void deliver_buffer(void)
{
    if (state.buffer)
        state.complete(NULL, 0, state.buffer, state.size, state.used);
    state.buffer = NULL;
    state.size = state.used = 0;
}

static void make_room(void)
{
    if (state.size - state.used >= ACTIVITY_BYTES)
        return;
    size_t most_records;
    deliver_buffer();
    state.request(&state.buffer, &state.size, &most_records);
}

/* A launch takes a buffer long before its record is complete. */
static void take_buffer(void)
{
    pthread_mutex_lock(&state.lock);
    if (state.records[CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL])
        make_room();
    pthread_mutex_unlock(&state.lock);
    if (state.launch_delay_ns) {
        state.delayed_launches++;
        clock_sleep(state.launch_delay_ns);
        state.delayed_launches--;
    }
}

void cupti_hold_buffer(long holds)
{
    state.holds_buffer = holds != 0;
}

void cupti_delay_launches(long milliseconds)
{
    state.launch_delay_ns = milliseconds * MILLISECOND_NS;
}

void cupti_enter_call(const struct record_call *call, const struct record *function)
{
    report_call(CUPTI_API_ENTER, call, function);
    if (function)
        take_buffer();
}

void cupti_leave_call(const struct record_call *call, const struct record *function)
{
    report_call(CUPTI_API_EXIT, call, function);
}

static uint32_t make_call(const char *name, const void *parameters, const char *symbol, int result)
{
    static uint32_t correlation = 1U << 30;
    uint32_t id = 0;
    while (!state.call_names[id] || strcmp(state.call_names[id], name) != 0)
        id++;
    CUpti_CallbackData data = {.callbackSite = CUPTI_API_ENTER,
                               .functionName = name,
                               .functionParams = parameters,
                               .symbolName = symbol,
                               .context = THE_CONTEXT,
                               .contextUid = FIRST_CONTEXT,
                               .correlationId = ++correlation};
    notify(CUPTI_CB_DOMAIN_DRIVER_API, id, &data);
    if (symbol && state.records[CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL])
        cupti_note_recorded(symbol);
    if (symbol)
        take_buffer();
    data.callbackSite = CUPTI_API_EXIT;
    data.functionReturnValue = &result;
    notify(CUPTI_CB_DOMAIN_DRIVER_API, id, &data);
    return correlation;
}

uint32_t cupti_make_call(const char *name, const void *parameters, int result)
{
    return make_call(name, parameters, NULL, result);
}

uint32_t cupti_make_launch(const char *name, const void *parameters, const char *symbol)
{
    return make_call(name, parameters, symbol, CUDA_SUCCESS);
}

static void queue_activity(const struct record *record, const char *name)
{
    union {
        CUpti_Activity any;
        uint64_t words[ACTIVITY_BYTES / sizeof(uint64_t)];
    } activity = {.words = {0}};
    if (!activity_from_record(&activity, record, name) || !state.records[activity.any.kind])
        return;
    pthread_mutex_lock(&state.lock);
    make_room();
    if (state.buffer) {
        memcpy(state.buffer + state.used, &activity, sizeof activity);
        state.used += sizeof activity;
    } else {
        state.dropped++;
    }
    pthread_mutex_unlock(&state.lock);
}

void cupti_add_activity(const struct record *record, const char *name)
{
    if ((record->type == RECORD_STREAM || record->type == RECORD_CONTEXT) &&
        state.lasting_count < LASTING) {
        state.lasting[state.lasting_count] = *record;
        state.lasting_count++;
    }
    queue_activity(record, name);
}

void cupti_add_edge(const struct record_graph_edge *edge)
{
    uint64_t from = (uint64_t)edge->graph << 32 | edge->from;
    uint64_t to = (uint64_t)edge->graph << 32 | edge->to;
    CUpti_GraphData graph = {.node = (void *)&to, .dependency = (void *)&from};
    notify(CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_GRAPHNODE_DEPENDENCY_CREATED,
           &(CUpti_ResourceData){.context = THE_CONTEXT, .resourceDescriptor = &graph});
}

void cupti_drop_records(uint64_t count)
{
    state.dropped += count;
}

/* The prototypes are CUPTI's, whether or not the stand-in needs each parameter. */
#pragma GCC diagnostic ignored "-Wunused-parameter"

CUptiResult cuptiGetVersion(uint32_t *version)
{
    *version = CUPTI_API_VERSION;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiGetResultString(CUptiResult result, const char **text)
{
    *text = "an error of the stand-in";
    return CUPTI_SUCCESS;
}

CUptiResult cuptiGetCallbackName(CUpti_CallbackDomain domain, uint32_t id, const char **name)
{
    *name = domain == CUPTI_CB_DOMAIN_DRIVER_API && id < CALLBACK_IDS ? state.call_names[id] : NULL;
    return *name ? CUPTI_SUCCESS : CUPTI_ERROR_INVALID_PARAMETER;
}

CUptiResult cuptiGetDeviceId(CUcontext context, uint32_t *id)
{
    *id = 0;
    return context ? CUPTI_SUCCESS : CUPTI_ERROR_INVALID_CONTEXT;
}

CUptiResult cuptiGetStreamIdEx(CUcontext context, CUstream stream, uint8_t per_thread, uint32_t *id)
{
    if (context != context_of_stream(stream))
        return CUPTI_ERROR_INVALID_STREAM;
    *id = (uint32_t)(uintptr_t)stream;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiGetContextId(CUcontext context, uint32_t *id)
{
    *id = (uint32_t)(uintptr_t)context;
    return context ? CUPTI_SUCCESS : CUPTI_ERROR_INVALID_CONTEXT;
}

CUptiResult cuptiSetThreadIdType(CUpti_ActivityThreadIdType type)
{
    return CUPTI_SUCCESS;
}

CUptiResult cuptiSubscribe(CUpti_SubscriberHandle *handle, CUpti_CallbackFunc callback, void *data)
{
    if (state.subscriber)
        return CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
    state.subscriber = callback;
    *handle = (void *)&state;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiEnableAllDomains(uint32_t enable, CUpti_SubscriberHandle handle)
{
    for (size_t i = 0; i < (size_t)DOMAINS * CALLBACK_IDS; i++)
        state.is_enabled[i / CALLBACK_IDS][i % CALLBACK_IDS] = enable;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiUnsubscribe(CUpti_SubscriberHandle handle)
{
    state.subscriber = NULL;
    return cuptiEnableAllDomains(0, handle);
}

CUptiResult cuptiEnableCallback(uint32_t enable, CUpti_SubscriberHandle handle,
                                CUpti_CallbackDomain domain, CUpti_CallbackId id)
{
    state.is_enabled[domain][id] = enable;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityEnable(CUpti_ActivityKind kind)
{
    if (kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL && cupti_is_sampling())
        return CUPTI_ERROR_NOT_COMPATIBLE;
    state.records[kind] = true;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityEnableAndDump(CUpti_ActivityKind kind)
{
    state.records[kind] = true;
    for (size_t i = 0; i < state.lasting_count; i++)
        if ((state.lasting[i].type == RECORD_STREAM) == (kind == CUPTI_ACTIVITY_KIND_STREAM))
            queue_activity(&state.lasting[i], NULL);
    return CUPTI_SUCCESS;
}

CUptiResult cuptiGetGraphNodeId(CUgraphNode node, uint64_t *id)
{
    *id = *(const uint64_t *)(void *)node;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiGetGraphExecId(CUgraphExec graph, uint32_t *id)
{
    *id = (uint32_t)(uintptr_t)graph;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityDisable(CUpti_ActivityKind kind)
{
    if (kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL && state.records[kind])
        state.dropped += (size_t)state.delayed_launches;
    state.records[kind] = false;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityFlushAll(uint32_t flag)
{
    pthread_mutex_lock(&state.lock);
    if (!state.holds_buffer)
        deliver_buffer();
    pthread_mutex_unlock(&state.lock);
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityGetNextRecord(uint8_t *buffer, size_t used, CUpti_Activity **record)
{
    uint8_t *next = *record ? (uint8_t *)*record + ACTIVITY_BYTES : buffer;
    if (next == buffer + used)
        return CUPTI_ERROR_MAX_LIMIT_REACHED;
    *record = (void *)next;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityGetNumDroppedRecords(CUcontext context, uint32_t stream, size_t *dropped)
{
    *dropped = atomic_exchange(&state.dropped, 0);
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc request,
                                           CUpti_BuffersCallbackCompleteFunc complete)
{
    pthread_mutex_lock(&state.lock);
    state.request = request;
    state.complete = complete;
    pthread_mutex_unlock(&state.lock);
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityRegisterTimestampCallback(CUpti_TimestampCallbackFunc timestamp)
{
    return CUPTI_SUCCESS;
}

/* The defaults, by CUPTI's header. */
CUptiResult cuptiActivityGetAttribute(CUpti_ActivityAttribute attribute, size_t *size, void *value)
{
    if (attribute == CUPTI_ACTIVITY_ATTR_MEM_ALLOCATION_TYPE_HOST_PINNED && *size == 1)
        *(uint8_t *)value = 0;
    else if (attribute == CUPTI_ACTIVITY_ATTR_DEVICE_BUFFER_SIZE && *size == sizeof(size_t))
        *(size_t *)value = 3200000;
    else if (attribute == CUPTI_ACTIVITY_ATTR_DEVICE_BUFFER_PRE_ALLOCATE_VALUE &&
             *size == sizeof(size_t))
        *(size_t *)value = 3;
    else
        return CUPTI_ERROR_INVALID_PARAMETER;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivitySetAttribute(CUpti_ActivityAttribute attribute, size_t *size, void *value)
{
    return CUPTI_SUCCESS;
}
