#include "agent/calls.h"

#include "agent/activity.h"
#include "agent/callees.h"
#include "agent/chosen_calls.h"
#include "agent/describe.h"
#include "agent/libraries.h"
#include "agent/publish.h"
#include "base/clock.h"

#include <errno.h>

/* Queries further apart than this are separate checks, not one wait. */
#define POLL_GAP_NS (20 * MILLISECOND_NS)

enum {
    MAX_CALLBACK_ID = 2048,
    DOMAIN_STATE = 6, /* this and its first id are not in every CUDA 12 header */
    STATE_FATAL_ERROR = 1,
};

struct thread_calls {
    struct record_call current; /* start_ns is 0 between calls */
    struct record_call polls;   /* a run of queries that said "not ready"; start_ns 0 if none */
};

static CUpti_SubscriberHandle subscriber;
static struct chosen_call chosen[MAX_CALLBACK_ID];
static _Thread_local struct thread_calls own_calls;

static void publish_call(enum record_type type, const struct record_call *call)
{
    publish(&(struct record){type, .as.call = *call});
}

static void end_polls(struct thread_calls *calls)
{
    if (calls->polls.start_ns)
        publish_call(RECORD_CALL, &calls->polls);
    calls->polls.start_ns = 0;
}

/* A polling loop makes millions of queries, and is one wait. One miss and then a hit is not. */
static void add_query(struct thread_calls *calls)
{
    struct record_call query = calls->current;
    bool is_miss = query.result == CALL_NOT_READY;
    bool continues = calls->polls.start_ns && query.start_ns - calls->polls.end_ns < POLL_GAP_NS &&
                     (is_miss || calls->polls.flags & CALL_POLLED);
    if (continues) {
        query.start_ns = calls->polls.start_ns;
        query.flags |= CALL_POLLED;
    } else {
        end_polls(calls);
    }
    calls->polls = query;
    if (!is_miss)
        end_polls(calls);
}

static uint32_t stream_id(const CUpti_CallbackData *data, struct chosen_call kind, void *stream)
{
    uint32_t id = 0;
    if (!data->context ||
        cupti.GetStreamIdEx(data->context, stream, !!(kind.traits & TRAIT_PER_THREAD), &id) !=
            CUPTI_SUCCESS)
        return 0;
    return id;
}

static void read_parameters(const CUpti_CallbackData *data, struct chosen_call kind,
                            struct record_call *call)
{
    void *const *parameters = data->functionParams;
    switch (parameters ? kind.parameters : PARAMETERS_NONE) {
    case PARAMETERS_STREAM:
        call->stream = stream_id(data, kind, parameters[0]);
        break;
    case PARAMETERS_EVENT:
        call->event = (uintptr_t)parameters[0];
        break;
    case PARAMETERS_STREAM_EVENT:
        call->stream = stream_id(data, kind, parameters[0]);
        call->event = (uintptr_t)parameters[1];
        break;
    case PARAMETERS_EVENT_STREAM:
        call->event = (uintptr_t)parameters[0];
        call->stream = stream_id(data, kind, parameters[1]);
        break;
    case PARAMETERS_POINTER_SIZE:
        memcpy(&call->bytes, &parameters[1], sizeof(size_t));
        break;
    default:
        break;
    }
}

static void enter_call(struct thread_calls *calls, CUpti_CallbackId id,
                       const CUpti_CallbackData *data)
{
    struct chosen_call kind = chosen[id];
    if (!(kind.traits & TRAIT_QUERY))
        end_polls(calls);
    calls->current = (struct record_call){.start_ns = clock_now_ns(),
                                          .correlation = data->correlationId,
                                          .thread = publish_thread(),
                                          .context = data->context ? data->contextUid : 0,
                                          .name = (uint16_t)id};
    read_parameters(data, kind, &calls->current);
    if (kind.traits & TRAIT_BLOCKS)
        publish_call(RECORD_CALL_ENTRY, &calls->current);
}

static void describe_launched(const CUpti_CallbackData *data, struct chosen_call kind)
{
    void *const *parameters = data->functionParams;
    if (parameters && kind.parameters == PARAMETERS_FUNCTION)
        describe_function(data->context, parameters[0], data->symbolName);
    else if (parameters && kind.parameters == PARAMETERS_CONFIG_FUNCTION)
        describe_function(data->context, parameters[1], data->symbolName);
}

static void leave_call(struct thread_calls *calls, const CUpti_CallbackData *data)
{
    calls->current.end_ns = clock_now_ns();
    if (data->functionReturnValue)
        calls->current.result = *(const CUresult *)data->functionReturnValue;
    if (chosen[calls->current.name].traits & TRAIT_QUERY)
        add_query(calls);
    else
        publish_call(RECORD_CALL, &calls->current);
    if (calls->current.result == CUDA_SUCCESS)
        describe_launched(data, chosen[calls->current.name]);
    calls->current.start_ns = 0;
}

/* A call made inside another is left out: the outer one already accounts for the time. */
static void on_driver_call(CUpti_CallbackId id, const CUpti_CallbackData *data)
{
    struct thread_calls *calls = &own_calls;
    if (data->callbackSite == CUPTI_API_ENTER) {
        if (!calls->current.start_ns && id < MAX_CALLBACK_ID && chosen[id].traits)
            enter_call(calls, id, data);
    } else if (calls->current.start_ns && calls->current.name == id &&
               calls->current.correlation == data->correlationId) {
        leave_call(calls, data);
    }
}

static void on_resource(CUpti_CallbackId id, const CUpti_ResourceData *data)
{
    const CUpti_ModuleResourceData *module = data->resourceDescriptor;
    if (id == CUPTI_CBID_RESOURCE_CONTEXT_CREATED)
        describe_device(data->context);
    else if (id == CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING)
        activity_flush(false); /* the times of its operations go with the context */
    else if (id == CUPTI_CBID_RESOURCE_MODULE_LOADED && module)
        callees_note_module(module->pCubin, module->cubinSize);
}

static void on_fatal_error(const void *data)
{
    const struct {
        CUptiResult result;
        const char *message;
    } *notification = data;
    publish_health(HEALTH_CUPTI_ERROR, 0, notification->message);
}

static void CUPTIAPI on_callback(void *unused, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                                 const void *data)
{
    (void)unused;
    if (!publish_is_on())
        return;
    int saved_errno = errno;
    if (domain == CUPTI_CB_DOMAIN_DRIVER_API)
        on_driver_call(id, data);
    else if (domain == CUPTI_CB_DOMAIN_RESOURCE)
        on_resource(id, data);
    else if ((int)domain == DOMAIN_STATE && id == STATE_FATAL_ERROR)
        on_fatal_error(data);
    errno = saved_errno;
}

bool calls_subscribe(struct error *error)
{
    CUpti_SubscriberHandle handle;
    if (!cupti_check(cupti.Subscribe(&handle, on_callback, NULL), "cuptiSubscribe", error))
        return false;
    subscriber = handle;
    return true;
}

static bool enable(CUpti_CallbackDomain domain, CUpti_CallbackId id, struct error *error)
{
    return cupti_check(cupti.EnableCallback(1, subscriber, domain, id), "cuptiEnableCallback",
                       error);
}

bool calls_start(struct error *error)
{
    struct error ignored;
    for (CUpti_CallbackId id = 1; id < MAX_CALLBACK_ID; id++) {
        const char *name = NULL;
        if (cupti.GetCallbackName(CUPTI_CB_DOMAIN_DRIVER_API, id, &name) != CUPTI_SUCCESS || !name)
            continue;
        chosen[id] = chosen_call_find(name);
        if (!chosen[id].traits)
            continue;
        publish(&(struct record){RECORD_CALL_NAME, .as.name = {.name = id}, .text = name});
        /* A driver older than CUPTI lacks some of the functions. */
        enable(CUPTI_CB_DOMAIN_DRIVER_API, id, &ignored);
    }
    enable((CUpti_CallbackDomain)DOMAIN_STATE, STATE_FATAL_ERROR, &ignored);
    enable(CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_MODULE_LOADED, &ignored);
    return enable(CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_CONTEXT_CREATED, error) &&
           enable(CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING, error);
}

void calls_stop(void)
{
    if (subscriber)
        cupti.Unsubscribe(subscriber);
    subscriber = NULL;
}
