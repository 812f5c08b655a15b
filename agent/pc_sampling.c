#include "agent/pc_sampling.h"

#include "agent/activity.h"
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
    atomic_bool has_context, has_seen_graph;
    /* Guards what follows. Its holder calls CUPTI, and may wait there for a thread that is in a
     * callback. So no callback waits for it without a limit. */
    pthread_mutex_t turn;
    struct pc_sampler *samplers[MOST_CONTEXTS]; /* NULL where it failed */
    bool has_sampled, owes_records;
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

/* CUPTI cannot turn the kernels' records on while it samples. And it cannot name the samples of a
 * kernel that it has recorded before it sampled. So they come on just before the first sampler. */
static void start_records(void)
{
    struct error error;
    if (sampling.owes_records && !activity_watch(true, &error))
        publish_health(HEALTH_CUPTI_ERROR, 0, error.text);
    sampling.owes_records = false;
}

static bool is_beginning(void)
{
    if (pthread_mutex_trylock(&sampling.turn) != 0)
        return true;
    bool is_waiting = sampling.unbegun;
    pthread_mutex_unlock(&sampling.turn);
    return is_waiting;
}

static void await_beginning(void)
{
    int64_t start_ns = clock_now_ns();
    while ((!sampling.has_context || is_beginning()) &&
           clock_now_ns() - start_ns < (sampling.has_context ? BEGIN_WAIT_NS : IDLE_WAIT_NS))
        clock_sleep(MILLISECOND_NS);
    /* A thread that keeps the turn is opening a sampler, and turns them on itself. */
    if (await_turn()) {
        start_records();
        pthread_mutex_unlock(&sampling.turn);
    }
}

bool pc_sampling_start(bool is_late, struct error *error)
{
    if (!cupti.can_sample) {
        publish_health(HEALTH_NO_STALLS, 0, "this CUPTI lacks the functions for it");
        return activity_watch(true, error);
    }
    if (!is_late && !activity_watch(true, error))
        return false;
    pthread_mutex_lock(&sampling.turn);
    launch_gate_reset();
    sampling.has_context = sampling.has_seen_graph = sampling.has_sampled = false;
    sampling.is_late = sampling.owes_records = is_late;
    sampling.is_on = true;
    pthread_mutex_unlock(&sampling.turn);
    if (is_late)
        await_beginning();
    return true;
}

bool pc_sampling_is_on(void)
{
    return atomic_load_explicit(&sampling.is_on, memory_order_relaxed);
}

static uint64_t bit_of(size_t slot)
{
    return UINT64_C(1) << slot;
}

static bool needs_slot(CUcontext context)
{
    return sampling.is_on && context && slot_of(context) == MOST_CONTEXTS &&
           slot_of(NULL) < MOST_CONTEXTS;
}

/* Leaves the gate closed, if it could close it. */
static void open_slot(CUcontext context)
{
    struct error error;
    size_t slot = slot_of(NULL);
    sampling.contexts[slot] = context;
    sampling.samplers[slot] = NULL;
    sampling.has_context = true;
    bool is_alone = launch_gate_close();
    start_records();
    if (is_alone)
        sampling.samplers[slot] = pc_sampler_open(context, &error);
    else
        error_set(&error, "another thread stayed in a launch, a copy or a capture for too long");
    sampling.unbegun |= sampling.samplers[slot] ? bit_of(slot) : 0;
    if (!sampling.samplers[slot])
        publish_health(HEALTH_NO_STALLS, 0, error.text);
    else if (!sampling.has_sampled)
        sampling.has_sampled =
            publish(&(struct record){.type = RECORD_SETTING, .text = PLAN_STALLS_VARIABLE "=1"});
}

void pc_sampling_add_context(CUcontext context)
{
    if (!needs_slot(context) || !await_turn())
        return;
    if (needs_slot(context))
        open_slot(context);
    launch_gate_open();
    pthread_mutex_unlock(&sampling.turn);
}

/* Returns MOST_CONTEXTS unless the context is yet to have its first launch. */
static size_t unbegun_slot_of(CUcontext context)
{
    size_t slot = sampling.unbegun && context ? slot_of(context) : MOST_CONTEXTS;
    return slot < MOST_CONTEXTS && sampling.unbegun & bit_of(slot) ? slot : MOST_CONTEXTS;
}

/* After a late start, only its launches show a context that was there already. */
static bool awaits_first_launch(CUcontext context)
{
    return unbegun_slot_of(context) < MOST_CONTEXTS || (sampling.is_late && needs_slot(context));
}

void pc_sampling_enter_launch(CUcontext context)
{
    struct thread_memory *memory = thread_memory();
    if (!memory || memory->begins_sampling || !awaits_first_launch(context) || !await_turn())
        return;
    memory->begins_sampling = awaits_first_launch(context);
    if (!memory->begins_sampling)
        pthread_mutex_unlock(&sampling.turn);
    else if (needs_slot(context))
        open_slot(context);
    else
        launch_gate_close();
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

void pc_sampling_note_graph_launch(void)
{
    if (sampling.is_late && !sampling.has_seen_graph &&
        !atomic_exchange(&sampling.has_seen_graph, true))
        publish_health(HEALTH_NO_STALLS, 0,
                       "CUPTI leaves out the kernels of graphs that were made before a late start");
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
