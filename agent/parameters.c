#include "agent/parameters.h"

#include "agent/attributes.h"
#include "agent/libraries.h"
#include "agent/publish.h"
#include "agent/seen.h"
#include "agent/thread_memory.h"

#include <stdatomic.h>

enum {
    ATTRIBUTE_COMPLETION_EVENT = 12, /* not in every CUDA 12 header */
};

/* CUPTI finds a stream only in its own context, which need not be the current one. */
static uint32_t ask_stream_id(const CUpti_CallbackData *data, struct chosen_call kind,
                              CUstream stream)
{
    CUcontext context = data->context;
    bool is_default = !stream || stream == CU_STREAM_LEGACY || stream == CU_STREAM_PER_THREAD;
    if (!is_default && driver.get_stream_context &&
        driver.get_stream_context(stream, &context) != CUDA_SUCCESS)
        context = data->context;
    uint32_t id = 0;
    bool is_known =
        context && cupti.GetStreamIdEx(context, stream, !!(kind.traits & TRAIT_PER_THREAD), &id) ==
                       CUPTI_SUCCESS;
    return is_known ? id : 0;
}

static atomic_uint stream_epoch;

void parameters_forget_streams(void)
{
    stream_epoch++;
}

uint32_t parameters_stream_id(const CUpti_CallbackData *data, struct chosen_call kind,
                              CUstream stream)
{
    struct thread_memory *memory = thread_memory();
    if (!memory)
        return ask_stream_id(data, kind, stream);
    uint64_t key = seen_mix(seen_mix((uintptr_t)data->context, (uintptr_t)stream),
                            (uint64_t)stream_epoch << 8 | (kind.traits & TRAIT_PER_THREAD));
    struct known_stream *known = &memory->streams[key % KNOWN_STREAMS];
    if (known->key != key || !known->id)
        *known = (struct known_stream){.key = key, .id = ask_stream_id(data, kind, stream)};
    return known->id;
}

/* NULL names the current context. */
static void read_context(CUcontext context, struct record_call *call)
{
    if (context && cupti.GetContextId(context, &call->context) != CUPTI_SUCCESS)
        call->context = 0;
}

static void read_green_context(void *green, struct record_call *call)
{
    CUcontext context;
    call->context = 0;
    if (green && driver.get_green_context &&
        driver.get_green_context(&context, green) == CUDA_SUCCESS)
        read_context(context, call);
}

static void read_priority(const CUlaunchConfig *config, struct record_call *call)
{
    CUlaunchAttribute attribute;
    for (unsigned i = 0; attributes_read(config, i, &attribute); i++) {
        if (attribute.id != CU_LAUNCH_ATTRIBUTE_PRIORITY)
            continue;
        call->flags |= CALL_HAS_PRIORITY;
        call->priority = attribute.value.priority;
    }
}

void parameters_read(const CUpti_CallbackData *data, struct chosen_call kind,
                     struct record_call *call)
{
    void *const *parameters = data->functionParams;
    switch (parameters ? kind.parameters : PARAMETERS_NONE) {
    case PARAMETERS_STREAM:
    case PARAMETERS_BATCH:
        call->stream = parameters_stream_id(data, kind, parameters[0]);
        break;
    case PARAMETERS_SECOND_STREAM:
        call->stream = parameters_stream_id(data, kind, parameters[1]);
        break;
    case PARAMETERS_WAITED_SEMAPHORES:
    case PARAMETERS_SIGNALLED_SEMAPHORES:
        call->stream = parameters_stream_id(data, kind, parameters[3]);
        break;
    case PARAMETERS_EVENT:
        call->event = (uintptr_t)parameters[0];
        break;
    case PARAMETERS_THIRD_EVENT:
        call->event = (uintptr_t)parameters[2];
        break;
    case PARAMETERS_STREAM_EVENT:
        call->stream = parameters_stream_id(data, kind, parameters[0]);
        call->event = (uintptr_t)parameters[1];
        break;
    case PARAMETERS_EVENT_STREAM:
        call->event = (uintptr_t)parameters[0];
        call->stream = parameters_stream_id(data, kind, parameters[1]);
        break;
    case PARAMETERS_CONTEXT:
        read_context(parameters[0], call);
        break;
    case PARAMETERS_CONTEXT_EVENT:
        read_context(parameters[0], call);
        call->event = (uintptr_t)parameters[1];
        break;
    case PARAMETERS_GREEN_CONTEXT_EVENT:
        read_green_context(parameters[0], call);
        call->event = (uintptr_t)parameters[1];
        break;
    case PARAMETERS_POINTER_SIZE:
        memcpy(&call->bytes, &parameters[1], sizeof(size_t));
        break;
    case PARAMETERS_CONFIG_FUNCTION:
        read_priority(parameters[0], call);
        break;
    default:
        break;
    }
}

/* Each comes a nanosecond after the one before, which keeps them in order. */
static void publish_effect(struct record_call *effect, enum call_flag flag, uint64_t object)
{
    effect->start_ns = ++effect->end_ns;
    effect->correlation = 0;
    effect->priority = 0;
    effect->flags = (uint16_t)flag;
    effect->event = object;
    publish(&(struct record){.type = RECORD_CALL, .as.call = *effect});
}

static void publish_batch(const cuStreamBatchMemOp_v2_params *batch, struct record_call *effect)
{
    CUstreamBatchMemOpParams item;
    for (unsigned i = 0;
         batch->paramArray && i < batch->count && peek_into(&item, batch->paramArray + i); i++) {
        if (item.operation == CU_STREAM_MEM_OP_WAIT_VALUE_32 ||
            item.operation == CU_STREAM_MEM_OP_WAIT_VALUE_64)
            publish_effect(effect, CALL_WAITS, item.waitValue.address);
        else if (item.operation == CU_STREAM_MEM_OP_WRITE_VALUE_32 ||
                 item.operation == CU_STREAM_MEM_OP_WRITE_VALUE_64)
            publish_effect(effect, CALL_SIGNALS, item.writeValue.address);
    }
}

/* The calls that wait and that signal lay their parameters out alike. */
static void publish_semaphores(const cuWaitExternalSemaphoresAsync_params *all, enum call_flag flag,
                               struct record_call *effect)
{
    uintptr_t semaphore;
    for (unsigned i = 0;
         all->extSemArray && i < all->numExtSems && peek_into(&semaphore, all->extSemArray + i);
         i++)
        publish_effect(effect, flag, semaphore);
}

static void publish_launch_events(const CUpti_CallbackData *data, struct chosen_call kind,
                                  const CUlaunchConfig *config, struct record_call *effect)
{
    CUlaunchAttribute attribute;
    CUlaunchConfig copy;
    for (unsigned i = 0; attributes_read(config, i, &attribute); i++) {
        if ((attribute.id != CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_EVENT &&
             (int)attribute.id != ATTRIBUTE_COMPLETION_EVENT) ||
            !peek_into(&copy, config))
            continue;
        effect->stream = parameters_stream_id(data, kind, copy.hStream);
        /* The values of both begin with the event. */
        publish_effect(effect, CALL_SIGNALS, (uintptr_t)attribute.value.programmaticEvent.event);
    }
}

void parameters_publish_effects(const CUpti_CallbackData *data, struct chosen_call kind,
                                const struct record_call *call)
{
    const void *parameters = data->functionParams;
    struct record_call effect = *call;
    switch (parameters ? kind.parameters : PARAMETERS_NONE) {
    case PARAMETERS_BATCH:
        publish_batch(parameters, &effect);
        break;
    case PARAMETERS_WAITED_SEMAPHORES:
        publish_semaphores(parameters, CALL_WAITS, &effect);
        break;
    case PARAMETERS_SIGNALLED_SEMAPHORES:
        publish_semaphores(parameters, CALL_SIGNALS, &effect);
        break;
    case PARAMETERS_CONFIG_FUNCTION:
        publish_launch_events(data, kind, *(const CUlaunchConfig *const *)parameters, &effect);
        break;
    default:
        break;
    }
}
