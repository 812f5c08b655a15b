#include "agent/calls.h"

#include "agent/bursts.h"
#include "agent/captures.h"
#include "agent/describe.h"
#include "agent/feeders.h"
#include "agent/libraries.h"
#include "agent/parameters.h"
#include "agent/publish.h"
#include "agent/shapes.h"
#include "agent/stacks.h"
#include "agent/thread_memory.h"
#include "agent/touches.h"
#include "base/clock.h"
#include "base/number.h"

/* A call that should not block has its stack taken if it took this long, or if its thread was
 * outside CUDA for this long before it. Taking the stack then costs little beside that time. The
 * last two are the model's limits for a slow launch and for host work, and the first is below its
 * tolerance. */
#define SLOW_CALL_NS (8 * MICROSECOND_NS)
#define SLOW_LAUNCH_NS (200 * MICROSECOND_NS)
#define LONG_OUTSIDE_NS MILLISECOND_NS

static atomic_uint epoch;
static atomic_uint current_round = 1;
static atomic_uint launch_round; /* in which the latest launch to succeed began */

static struct thread_calls *own_calls(void)
{
    struct thread_memory *memory = thread_memory();
    return memory ? &memory->calls : NULL;
}

static void publish_call(enum record_type type, const struct record_call *call)
{
    publish(&(struct record){.type = type, .as.call = *call});
}

static void end_polls(struct thread_calls *calls)
{
    uint32_t held = calls->polls.queries == FEWEST_POLLS ? 1 : calls->polls.queries;
    for (uint32_t i = 0; i < held; i++)
        publish_call(RECORD_CALL, &calls->queries[i]);
    calls->polls.queries = 0;
}

/* A polling loop makes millions of queries, and is one wait. Queries are held back until it is
 * clear whether they are such a loop. */
static void add_query(struct thread_calls *calls)
{
    struct record_call query = calls->current;
    if (!poll_run_takes(&calls->polls, query.start_ns))
        end_polls(calls);
    struct record_call *first = calls->queries;
    if (poll_run_add(&calls->polls, query.end_ns, query.result != CALL_NOT_READY)) {
        query.start_ns = first->start_ns;
        query.flags |= CALL_POLLED;
        query.stack = first->stack ? first->stack : stacks_take(query.name);
        *first = query;
    } else {
        /* A loop that sleeps between its queries needs a site too. */
        if (calls->follows_miss && calls->polls.queries == 1)
            query.stack = stacks_take(query.name);
        calls->queries[calls->polls.queries - 1] = query;
    }
    if (calls->polls.has_succeeded)
        end_polls(calls);
}

static bool surely_matters(struct chosen_call kind)
{
    return kind.traits & TRAIT_ORDERS ||
           (kind.traits & (TRAIT_BLOCKS | TRAIT_ASYNC)) == TRAIT_BLOCKS;
}

void calls_charge(int64_t since_ns)
{
    struct thread_calls *calls = own_calls();
    if (calls)
        calls->tracer_ns += clock_now_ns() - since_ns;
}

void calls_publish_setup(void)
{
    const struct thread_calls *calls = own_calls();
    if (calls && calls->current.start_ns)
        publish(&(struct record){.type = RECORD_OVERHEAD,
                                 .as.overhead = {.start_ns = calls->current.start_ns,
                                                 .end_ns = clock_now_ns(),
                                                 .kind = OVERHEAD_PROFILER_SETUP,
                                                 .thread = calls->current.thread,
                                                 .correlation = calls->current.correlation}});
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
    if (!calls->has_joined && !(kind.traits & TRAIT_QUERY)) {
        calls->feeder = feeders_join(publish_thread());
        calls->has_joined = true;
    }
    feeder_note(calls->feeder, FEEDER_IN_CALL);
    calls->round = current_round;
    calls->is_instantiating = kind.purpose == PURPOSE_INSTANTIATE;
    calls->current = (struct record_call){.start_ns = clock_now_ns(),
                                          .correlation = data->correlationId,
                                          .thread = publish_thread(),
                                          .context = data->context ? data->contextUid : 0,
                                          .name = (uint16_t)id,
                                          .stack = surely_matters(kind) ? stacks_take(id) : 0};
    parameters_read(data, kind, &calls->current);
    if (kind.traits & TRAIT_BLOCKS)
        publish_call(RECORD_CALL_ENTRY, &calls->current);
    /* Without a stack, the work here is hardly more than reading the clock would be. */
    if (calls->current.stack)
        calls_charge(calls->current.start_ns);
}

static void note_success(const CUpti_CallbackData *data, struct chosen_call kind, unsigned round)
{
    void *const *parameters = data->functionParams;
    if (!parameters ||
        (kind.parameters != PARAMETERS_FUNCTION && kind.parameters != PARAMETERS_CONFIG_FUNCTION))
        return;
    bool has_config = kind.parameters == PARAMETERS_CONFIG_FUNCTION;
    describe_function(data->context, parameters[has_config], data->symbolName,
                      has_config ? parameters[0] : NULL);
    if (launch_round != round && !captures_may_be_open())
        launch_round = round;
}

static bool turned_out_to_matter(const struct thread_calls *calls, struct chosen_call kind)
{
    const struct record_call *call = &calls->current;
    return call->end_ns - call->start_ns >=
               (kind.traits & TRAIT_LAUNCHES ? SLOW_LAUNCH_NS : SLOW_CALL_NS) ||
           call->start_ns - calls->last_end_ns >= LONG_OUTSIDE_NS;
}

static bool issues_work(struct chosen_call kind)
{
    return (kind.memory && kind.memory < ALLOCATES) || kind.parameters == PARAMETERS_SECOND_STREAM;
}

static uint64_t hint_of(CUpti_CallbackId id, const CUpti_CallbackData *data)
{
    return id + (uintptr_t)data->symbolName;
}

/* Returns the memory that the call names. A launch's arguments are read once, for its work too. */
static const char *read_operands(const CUpti_CallbackData *data, struct chosen_call kind,
                                 const struct record_call *call)
{
    if (!kind.memory || call->result != CUDA_SUCCESS)
        return NULL;
    struct touch_text *text = &thread_memory()->touches;
    touch_text_start(text);
    if (kind.memory <= LAUNCHES_KERNEL_EX) {
        struct kernel_launch launch = arguments_of_call(data, kind);
        shapes_note_launch(&launch, call->correlation);
        arguments_scan(text, &launch);
    } else {
        touches_of_call(text, data, kind);
    }
    return touch_text_finish(text);
}

void calls_leave(CUpti_CallbackId id, struct chosen_call kind, const CUpti_CallbackData *data)
{
    struct thread_calls *calls = own_calls();
    struct record_call *call = calls ? &calls->current : NULL;
    if (!call || !call->start_ns || call->name != id || call->correlation != data->correlationId ||
        calls->epoch != atomic_load_explicit(&epoch, memory_order_relaxed))
        return;
    call->end_ns = clock_now_ns();
    call->tracer_ns = (uint32_t)clamp64(calls->tracer_ns, 0, INT32_MAX);
    if (data->functionReturnValue)
        call->result = *(const CUresult *)data->functionReturnValue;
    if (call->result == CUDA_SUCCESS)
        note_success(data, kind, calls->round);
    if (issues_work(kind))
        bursts_note_launch(hint_of(id, data), call->end_ns);
    if (kind.traits & TRAIT_QUERY) {
        add_query(calls);
    } else {
        if (!call->stack && turned_out_to_matter(calls, kind))
            call->stack = stacks_take(hint_of(id, data));
        else if (!call->stack && issues_work(kind))
            call->stack = stacks_take_if_cheap(hint_of(id, data));
        publish(&(struct record){
            .type = RECORD_CALL, .as.call = *call, .text = read_operands(data, kind, call)});
    }
    if (call->result == CUDA_SUCCESS)
        parameters_publish_effects(data, kind, call);
    calls->follows_miss = kind.traits & TRAIT_QUERY && call->result == CALL_NOT_READY;
    calls->last_end_ns = call->end_ns;
    feeder_note(calls->feeder, call->end_ns);
    call->start_ns = 0;
    calls->tracer_ns = clock_now_ns() - call->end_ns;
}

void calls_forget_open(void)
{
    epoch++;
    for (size_t i = 0; i < MOST_FEEDERS; i++)
        feeder_note(&feeders[i], 0);
    calls_end_round();
}

bool calls_is_instantiating(void)
{
    const struct thread_calls *calls = own_calls();
    return calls && calls->current.start_ns && calls->is_instantiating;
}

bool calls_end_round(void)
{
    unsigned ended = current_round++;
    return launch_round == ended;
}
