#include "agent/pc_sampling.h"

#include "agent/launch_gate.h"
#include "agent/pc_sampler.h"
#include "agent/publish.h"
#include "agent/sampled_code.h"
#include "agent/thread_memory.h"
#include "base/clock.h"
#include "transport/plan.h"

/* Choices. Beginning takes about a second, once the GPU has finished its queued work. */
#define IDLE_WAIT_NS (300 * MILLISECOND_NS)
#define BEGIN_WAIT_NS (7 * SECOND_NS)

enum {
    MOST_CONTEXTS = 64,
    TURN_WAIT_SECONDS = 2,
};

static struct {
    atomic_bool is_on, is_late;
    CUcontext _Atomic contexts[MOST_CONTEXTS];
    _Atomic uint64_t unbegun; /* a bit for each of those that is yet to have its first launch */
    atomic_bool has_context;
    /* Guards what follows. Its holder calls CUPTI, and may wait there for a thread that is in a
     * callback. So no callback waits for it without a limit. */
    pthread_mutex_t turn;
    struct pc_sampler *samplers[MOST_CONTEXTS]; /* NULL where it failed */
    bool has_sampled;
} sampling = {.turn = PTHREAD_MUTEX_INITIALIZER};

static bool await_turn(void)
{
    struct timespec due;
    clock_gettime(CLOCK_REALTIME, &due);
    due.tv_sec += TURN_WAIT_SECONDS;
    return pthread_mutex_timedlock(&sampling.turn, &due) == 0;
}

/* Returns MOST_CONTEXTS if it has none. */
static size_t slot_of(CUcontext context)
{
    size_t slot = 0;
    while (slot < MOST_CONTEXTS && sampling.contexts[slot] != context)
        slot++;
    return slot;
}

void pc_sampling_start(bool is_late)
{
    if (!cupti.can_sample) {
        publish_health(HEALTH_NO_STALLS, 0, "this CUPTI lacks the functions for it");
        return;
    }
    pthread_mutex_lock(&sampling.turn);
    launch_gate_reset();
    sampling.has_context = sampling.has_sampled = false;
    sampling.is_late = is_late;
    sampling.is_on = true;
    pthread_mutex_unlock(&sampling.turn);
}

bool pc_sampling_is_on(void)
{
    return atomic_load_explicit(&sampling.is_on, memory_order_relaxed);
}

bool pc_sampling_seeks_contexts(void)
{
    return atomic_load_explicit(&sampling.is_late, memory_order_relaxed);
}

static uint64_t bit_of(size_t slot)
{
    return UINT64_C(1) << slot;
}

static void open_slot(size_t slot, CUcontext context)
{
    struct error error;
    sampling.contexts[slot] = context;
    sampling.samplers[slot] = NULL;
    sampling.has_context = true;
    if (launch_gate_close())
        sampling.samplers[slot] = pc_sampler_open(context, &error);
    else
        error_set(&error, "another thread stayed in a launch, a copy or a capture for too long");
    sampling.unbegun |= sampling.samplers[slot] ? bit_of(slot) : 0;
    launch_gate_open();
    if (!sampling.samplers[slot])
        publish_health(HEALTH_NO_STALLS, 0, error.text);
    else if (!sampling.has_sampled)
        sampling.has_sampled =
            publish(&(struct record){.type = RECORD_SETTING, .text = PLAN_STALLS_VARIABLE "=1"});
}

bool pc_sampling_add_context(CUcontext context)
{
    if (!sampling.is_on || !context || slot_of(context) < MOST_CONTEXTS || !await_turn())
        return false;
    size_t slot = slot_of(NULL);
    if (sampling.is_on && slot_of(context) == MOST_CONTEXTS && slot < MOST_CONTEXTS)
        open_slot(slot, context);
    pthread_mutex_unlock(&sampling.turn);
    return true;
}

/* Returns MOST_CONTEXTS unless the context is yet to have its first launch. */
static size_t unbegun_slot_of(CUcontext context)
{
    size_t slot = sampling.unbegun && context ? slot_of(context) : MOST_CONTEXTS;
    return slot < MOST_CONTEXTS && sampling.unbegun & bit_of(slot) ? slot : MOST_CONTEXTS;
}

void pc_sampling_enter_launch(CUcontext context)
{
    struct thread_memory *memory = thread_memory();
    if (!memory || memory->begins_sampling || unbegun_slot_of(context) == MOST_CONTEXTS ||
        !await_turn())
        return;
    memory->begins_sampling = unbegun_slot_of(context) < MOST_CONTEXTS;
    if (memory->begins_sampling)
        launch_gate_close();
    else
        pthread_mutex_unlock(&sampling.turn);
}

bool pc_sampling_leave_launch(CUcontext context)
{
    struct thread_memory *memory = thread_memory();
    if (!memory || !memory->begins_sampling)
        return false;
    size_t slot = unbegun_slot_of(context);
    if (slot < MOST_CONTEXTS) {
        sampling.unbegun &= ~bit_of(slot);
        pc_sampler_note_launch(sampling.samplers[slot]);
    }
    memory->begins_sampling = false;
    launch_gate_open();
    pthread_mutex_unlock(&sampling.turn);
    return true;
}

static bool is_beginning(void)
{
    if (pthread_mutex_trylock(&sampling.turn) != 0)
        return true;
    bool is_waiting = sampling.unbegun;
    pthread_mutex_unlock(&sampling.turn);
    return is_waiting;
}

void pc_sampling_await_beginning(void)
{
    int64_t start_ns = clock_now_ns();
    while (sampling.is_on && (!sampling.has_context || is_beginning()) &&
           clock_now_ns() - start_ns < (sampling.has_context ? BEGIN_WAIT_NS : IDLE_WAIT_NS))
        clock_sleep(MILLISECOND_NS);
}

/* While another thread is in a launch, the sampler is only drained, and then left to CUPTI. */
static void close_slot(size_t slot)
{
    struct error error;
    if (sampling.contexts[slot] && sampling.samplers[slot] &&
        !(launch_gate_close() ? pc_sampler_close : pc_sampler_drain)(sampling.samplers[slot],
                                                                     &error))
        publish_health(HEALTH_NO_STALLS, 0, error.text);
    launch_gate_open();
    sampling.unbegun &= ~bit_of(slot);
    sampling.contexts[slot] = NULL;
}

void pc_sampling_end_context(CUcontext context)
{
    size_t slot = context ? slot_of(context) : MOST_CONTEXTS;
    if (slot == MOST_CONTEXTS)
        return;
    if (await_turn()) {
        close_slot(slot);
        pthread_mutex_unlock(&sampling.turn);
    } else {
        sampling.unbegun &= ~bit_of(slot);
        sampling.contexts[slot] = NULL; /* its sampler is left to CUPTI */
    }
}

void pc_sampling_note_module(const void *cubin, size_t size)
{
    if (sampling.is_on)
        sampled_code_keep(cubin, size);
}

void pc_sampling_drain(void)
{
    if (!sampling.is_on || pthread_mutex_trylock(&sampling.turn) != 0)
        return;
    for (size_t slot = 0; slot < MOST_CONTEXTS; slot++) {
        struct error error;
        if (sampling.contexts[slot] && sampling.samplers[slot] &&
            !pc_sampler_drain(sampling.samplers[slot], &error))
            publish_health(HEALTH_NO_STALLS, 0, error.text);
    }
    pthread_mutex_unlock(&sampling.turn);
}

void pc_sampling_stop(void)
{
    if (atomic_exchange(&sampling.is_late, false) && !sampling.has_context)
        publish_health(HEALTH_NO_STALLS, 0, "no kernel was launched outside a stream capture");
    if (!sampling.is_on || !await_turn()) {
        sampling.is_on = false;
        return;
    }
    for (size_t slot = 0; slot < MOST_CONTEXTS; slot++)
        close_slot(slot);
    sampling.is_on = false;
    pthread_mutex_unlock(&sampling.turn);
    sampled_code_forget();
}
