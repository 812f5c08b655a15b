#include "agent/calls.h"

#include "agent/describe.h"
#include "agent/libraries.h"
#include "agent/publish.h"
#include "agent/stacks.h"
#include "agent/thread_memory.h"
#include "base/clock.h"

/* Queries further apart than this are separate checks, not one wait. */
#define POLL_GAP_NS (20 * MILLISECOND_NS)
/* A call that should not block has its stack taken if it took this long, or if its thread was
 * outside CUDA for this long before it. Taking the stack then costs little beside that time. */
#define SLOW_CALL_NS (8 * MICROSECOND_NS)
#define SLOW_LAUNCH_NS (200 * MICROSECOND_NS)
#define LONG_OUTSIDE_NS MILLISECOND_NS

static atomic_uint epoch;
static atomic_int captures;
static atomic_bool has_launched;

static struct thread_calls *own_calls(void)
{
    struct thread_memory *memory = thread_memory();
    return memory ? &memory->calls : NULL;
}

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
        query.stack = calls->polls.stack ? calls->polls.stack : stacks_take();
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
    case PARAMETERS_SECOND_STREAM:
        call->stream = stream_id(data, kind, parameters[1]);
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

static bool surely_matters(struct chosen_call kind)
{
    return kind.traits & TRAIT_ORDERS ||
           (kind.traits & (TRAIT_BLOCKS | TRAIT_ASYNC)) == TRAIT_BLOCKS;
}

/* A call made inside another is left out: the outer one already accounts for the time. */
void calls_enter(CUpti_CallbackId id, struct chosen_call kind, const CUpti_CallbackData *data)
{
    struct thread_calls *calls = own_calls();
    if (!calls) {
        publish_health(HEALTH_NO_MEMORY, 1, NULL);
        return;
    }
    unsigned now = atomic_load_explicit(&epoch, memory_order_relaxed);
    if (calls->epoch != now)
        *calls = (struct thread_calls){.epoch = now};
    if (calls->current.start_ns)
        return;
    if (!(kind.traits & TRAIT_QUERY))
        end_polls(calls);
    calls->is_instantiating = kind.purpose == PURPOSE_INSTANTIATE;
    calls->current = (struct record_call){.start_ns = clock_now_ns(),
                                          .correlation = data->correlationId,
                                          .thread = publish_thread(),
                                          .context = data->context ? data->contextUid : 0,
                                          .name = (uint16_t)id,
                                          .stack = surely_matters(kind) ? stacks_take() : 0};
    read_parameters(data, kind, &calls->current);
    if (kind.traits & TRAIT_BLOCKS)
        publish_call(RECORD_CALL_ENTRY, &calls->current);
}

static void note_success(const CUpti_CallbackData *data, struct chosen_call kind)
{
    void *const *parameters = data->functionParams;
    if (kind.purpose == PURPOSE_BEGIN_CAPTURE)
        captures++;
    if (!parameters ||
        (kind.parameters != PARAMETERS_FUNCTION && kind.parameters != PARAMETERS_CONFIG_FUNCTION))
        return;
    bool has_config = kind.parameters == PARAMETERS_CONFIG_FUNCTION;
    describe_function(data->context, parameters[has_config], data->symbolName,
                      has_config ? parameters[0] : NULL);
    if (!has_launched && captures <= 0)
        has_launched = true;
}

static bool turned_out_to_matter(const struct thread_calls *calls, struct chosen_call kind)
{
    const struct record_call *call = &calls->current;
    return call->end_ns - call->start_ns >=
               (kind.traits & TRAIT_LAUNCHES ? SLOW_LAUNCH_NS : SLOW_CALL_NS) ||
           call->start_ns - calls->last_end_ns >= LONG_OUTSIDE_NS;
}

void calls_leave(CUpti_CallbackId id, struct chosen_call kind, const CUpti_CallbackData *data)
{
    struct thread_calls *calls = own_calls();
    struct record_call *call = calls ? &calls->current : NULL;
    if (!call || !call->start_ns || call->name != id || call->correlation != data->correlationId ||
        calls->epoch != atomic_load_explicit(&epoch, memory_order_relaxed))
        return;
    call->end_ns = clock_now_ns();
    if (data->functionReturnValue)
        call->result = *(const CUresult *)data->functionReturnValue;
    if (kind.traits & TRAIT_QUERY) {
        add_query(calls);
    } else {
        if (!call->stack && turned_out_to_matter(calls, kind))
            call->stack = stacks_take();
        publish_call(RECORD_CALL, call);
    }
    if (call->result == CUDA_SUCCESS)
        note_success(data, kind);
    if (kind.purpose == PURPOSE_END_CAPTURE && captures > 0)
        captures--;
    calls->last_end_ns = call->end_ns;
    call->start_ns = 0;
}

void calls_forget_open(void)
{
    epoch++;
    captures = 0;
    has_launched = false;
}

bool calls_is_instantiating(void)
{
    const struct thread_calls *calls = own_calls();
    return calls && calls->current.start_ns && calls->is_instantiating;
}

bool calls_take_launched(void)
{
    return atomic_exchange(&has_launched, false);
}
