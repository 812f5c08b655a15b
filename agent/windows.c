#include "agent/windows.h"

#include "agent/activity.h"
#include "agent/launch_gate.h"
#include "agent/loggers.h"
#include "agent/publish.h"
#include "agent/subscription.h"
#include "agent/window_calls.h"
#include "base/clock.h"

#include <pthread.h>
#include <stdatomic.h>

/* Its lock is its own, since a callback must not wait for a thread that is flushing. */
static struct {
    pthread_mutex_t lock;
    bool is_usable, is_gated;
    atomic_bool is_open, is_burst_due;
} window = {.lock = PTHREAD_MUTEX_INITIALIZER};

static void switch_window(enum window_state state)
{
    bool is_open = state == WINDOW_OPEN;
    struct error error;
    window.is_open = is_open;
    if (is_open) {
        window_calls_open();
        subscription_watch(true);
    }
    if (!window_calls_are_needed() && !activity_watch(is_open, &error))
        publish_health(HEALTH_CUPTI_ERROR, 0, error.text);
    if (!is_open)
        subscription_watch(false);
    loggers_look();
    publish_window(state);
}

/* With `can_wait`, it does nothing while another thread stays in a launch. */
static void set_window(enum window_state state, bool can_wait)
{
    pthread_mutex_lock(&window.lock);
    if (window.is_usable && window.is_open != (state == WINDOW_OPEN)) {
        if (!window.is_gated || launch_gate_try_closing() || !can_wait)
            switch_window(state);
        if (window.is_gated)
            launch_gate_open();
    }
    pthread_mutex_unlock(&window.lock);
}

static void reset(bool is_usable, bool is_gated)
{
    pthread_mutex_lock(&window.lock);
    window.is_usable = is_usable;
    window.is_gated = is_gated;
    window.is_open = false;
    pthread_mutex_unlock(&window.lock);
}

void windows_allow(bool is_gated)
{
    reset(true, is_gated);
}

void windows_forbid(void)
{
    reset(false, false);
}

void windows_follow_profiler(bool starts)
{
    set_window(starts ? WINDOW_OPEN : WINDOW_CLOSED, false);
}

void windows_start_bursts(struct cadence cadence)
{
    window.is_burst_due = window.is_open = true;
    bursts_start(cadence, clock_now_ns());
}

static void follow_bursts(void)
{
    set_window(window.is_burst_due ? WINDOW_OPEN : WINDOW_RESTING, true);
}

/* CUPTI's records are switched by the launching thread itself, between two of its launches. A
 * program has died when the agent's thread switched them beside it. */
int64_t windows_keep_time(void)
{
    int64_t due_ns = INT64_MAX;
    window.is_burst_due = bursts_advance(clock_now_ns(), &due_ns);
    if (window.is_burst_due != window.is_open)
        subscription_after_launch(follow_bursts);
    return due_ns;
}
