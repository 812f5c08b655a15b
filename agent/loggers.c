#include "agent/loggers.h"

#include "agent/captures.h"
#include "agent/loaded_libraries.h"
#include "base/clock.h"
#include "base/number.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdatomic.h>

/* Choices, in the time that logging adds. The credit covers the first step of a large model. A
 * launch that wakes a logger comes again a step later. So a logger that is needed again soon after
 * it slept waits twice as long for its first news. After that, it has only its first patience. */
#define CREDIT_NS (6 * SECOND_NS)
#define LEAST_CREDIT_NS (20 * MILLISECOND_NS)
#define FIRST_PATIENCE_NS (10 * MILLISECOND_NS)
#define MOST_PATIENCE_NS (640 * MILLISECOND_NS)
#define SOON_NS (60 * SECOND_NS)

enum {
    TIME_PER_LOGGING = 100, /* so beyond the credit, logging takes at most 1% of the time */
    /* Measured in tight loops on an H200's host: 5 to 6 us for a product, and 10 us for cuDNN's
     * mean message. */
    MESSAGE_NS = 2000,
    BYTE_NS = 8,
    /* Of patience. A step with few products would otherwise be logged a hundred times. */
    LAUNCH_NS = 1000,
};

/* Measured too: among a framework's other work, a message takes so many times as long. */
static const int cold_factors[LIBRARY_COUNT] = {[LIBRARY_CUBLAS] = 8, [LIBRARY_CUDNN] = 2};

enum owner {
    OWNER_UNKNOWN, /* its library has not been seen */
    OWNER_AGENT,
    OWNER_PROGRAM,
};

struct state {
    _Atomic enum owner owner;
    atomic_uint period;
    _Atomic int64_t unused_ns; /* of the messages since its library last launched */
    _Atomic int64_t quiet_ns, patience_ns;
    atomic_bool has_told_news; /* since it woke */
    int64_t slept_ns;
    bool was_woken;
};

/* The lock guards all that is not atomic, and the loggers themselves. Its holder may wait for the
 * loader, whose own holder may be calling CUDA, so a program's thread never waits for it. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct loaded_library loaded[LIBRARY_COUNT];
static struct state states[LIBRARY_COUNT];
static logger_listener *const *_Atomic all_listeners;
static unsigned last_period;

static atomic_bool is_watching;
static _Atomic int64_t paid_until_ns; /* when the logging so far will have been only its share */

static int64_t credit_ns(void)
{
    return CREDIT_NS - max64(paid_until_ns - clock_now_ns(), 0) / TIME_PER_LOGGING;
}

static bool is_wanted(void)
{
    return is_watching || captures_are_open();
}

static void turn(enum library library, bool is_on)
{
    struct state *state = &states[library];
    state->period = 0;
    state->quiet_ns = state->unused_ns = 0;
    state->has_told_news = false;
    state->was_woken |= is_on;
    if (!is_on)
        state->slept_ns = clock_now_ns();
    if (!loggers[library]->set(is_on))
        state->owner = OWNER_PROGRAM;
    else if (is_on)
        state->period = ++last_period;
}

static bool may_wake(enum library library)
{
    return states[library].owner == OWNER_AGENT && !states[library].period && is_wanted() &&
           credit_ns() >= LEAST_CREDIT_NS;
}

void loggers_start(logger_listener *const listeners[LIBRARY_COUNT])
{
    all_listeners = listeners;
    pthread_mutex_lock(&lock);
    for (enum library library = 0; library < LIBRARY_COUNT; library++) {
        states[library].was_woken = false;
        states[library].patience_ns = FIRST_PATIENCE_NS;
    }
    pthread_mutex_unlock(&lock);
}

void loggers_stop(void)
{
    is_watching = false;
    pthread_mutex_lock(&lock);
    for (enum library library = 0; library < LIBRARY_COUNT; library++)
        if (states[library].period)
            turn(library, false);
    pthread_mutex_unlock(&lock);
}

void loggers_watch(bool is_on)
{
    is_watching = is_on;
    loggers_tend();
}

void loggers_note_capture(bool begins)
{
    loggers_look();
    loggers_tend();
    if (!begins || pthread_mutex_trylock(&lock) != 0)
        return;
    /* A node is launched only once, so it cannot wait to be missed. */
    for (enum library library = 0; library < LIBRARY_COUNT; library++)
        if (may_wake(library))
            turn(library, true);
    pthread_mutex_unlock(&lock);
}

void loggers_look(void)
{
    if (!is_wanted() || !all_listeners || pthread_mutex_trylock(&lock) != 0)
        return;
    loaded_libraries_update(loaded);
    for (enum library library = 0; library < LIBRARY_COUNT; library++) {
        struct state *state = &states[library];
        if (loaded[library].handle && state->owner == OWNER_UNKNOWN) {
            state->owner = loggers[library]->take(loaded[library].handle, loaded[library].zeroed,
                                                  all_listeners[library])
                               ? OWNER_AGENT
                               : OWNER_PROGRAM;
            dlerror(); /* the program's next dlerror() should not report our searches */
        }
        if (!state->was_woken && may_wake(library))
            turn(library, true);
    }
    pthread_mutex_unlock(&lock);
}

unsigned loggers_period(enum library library)
{
    return atomic_load_explicit(&states[library].period, memory_order_relaxed);
}

bool loggers_have(enum library library)
{
    return states[library].owner == OWNER_AGENT;
}

bool loggers_confirm(enum library library)
{
    if (pthread_mutex_trylock(&lock) != 0)
        return false;
    if (states[library].period && !loggers[library]->set(true)) {
        states[library].period = 0;
        states[library].owner = OWNER_PROGRAM;
    }
    pthread_mutex_unlock(&lock);
    return states[library].period;
}

bool loggers_may_wake(unsigned libraries)
{
    for (enum library library = 0; library < LIBRARY_COUNT; library++)
        if (libraries >> library & 1 && may_wake(library))
            return true;
    return false;
}

bool loggers_wake(enum library library)
{
    struct state *state = &states[library];
    if (pthread_mutex_trylock(&lock) != 0)
        return false;
    bool wakes = may_wake(library);
    if (wakes) {
        state->patience_ns = clock_now_ns() - state->slept_ns < SOON_NS
                                 ? min64(2 * state->patience_ns, MOST_PATIENCE_NS)
                                 : FIRST_PATIENCE_NS;
        turn(library, true);
    }
    pthread_mutex_unlock(&lock);
    return wakes;
}

int64_t loggers_charge(enum library library, size_t message_bytes, int64_t outside_ns)
{
    int64_t least_ns = MESSAGE_NS + BYTE_NS * (int64_t)message_bytes;
    int64_t cost_ns = clamp64(outside_ns / 2, least_ns, cold_factors[library] * least_ns);
    states[library].unused_ns += least_ns;
    /* Two threads may lose one charge between them, which does no harm. */
    paid_until_ns = max64(paid_until_ns, clock_now_ns()) + TIME_PER_LOGGING * cost_ns;
    return cost_ns;
}

void loggers_note_use(unsigned libraries)
{
    for (enum library library = 0; library < LIBRARY_COUNT; library++)
        if (libraries >> library & 1)
            states[library].quiet_ns += atomic_exchange(&states[library].unused_ns, 0);
}

void loggers_note_news(enum library library)
{
    states[library].quiet_ns = 0;
    states[library].has_told_news = true;
}

static bool is_done(const struct state *state)
{
    int64_t patience_ns = state->has_told_news ? FIRST_PATIENCE_NS : state->patience_ns;
    return state->period && (!is_wanted() || credit_ns() <= 0 ||
                             (state->quiet_ns > patience_ns && !captures_are_open()));
}

void loggers_tend(void)
{
    for (enum library library = 0; library < LIBRARY_COUNT; library++) {
        if (!is_done(&states[library]) || pthread_mutex_trylock(&lock) != 0)
            continue;
        if (is_done(&states[library]))
            turn(library, false);
        pthread_mutex_unlock(&lock);
    }
}

void loggers_note_launch(void)
{
    for (enum library library = 0; library < LIBRARY_COUNT; library++)
        if (loggers_period(library))
            states[library].quiet_ns += LAUNCH_NS;
    loggers_tend();
}
