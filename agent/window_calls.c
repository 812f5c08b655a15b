#include "agent/window_calls.h"

#include <stdatomic.h>

enum {
    KEPT_WINDOWS = 256 /* an operation's record comes long before so many more have opened */
};

static atomic_bool is_on;
static atomic_uint latest;
static struct {
    _Atomic uint32_t first, last; /* 0 until it has a call */
} windows[KEPT_WINDOWS];

/* Correlations come round again in a long run. */
static bool precedes(uint32_t earlier, uint32_t later)
{
    return (int32_t)(earlier - later) < 0;
}

void window_calls_start(bool is_needed)
{
    is_on = is_needed;
    for (unsigned i = 0; i < KEPT_WINDOWS; i++)
        window_calls_open();
}

bool window_calls_are_needed(void)
{
    return is_on;
}

void window_calls_open(void)
{
    unsigned next = (latest + 1) % KEPT_WINDOWS;
    windows[next].first = windows[next].last = 0;
    latest = next;
}

static void widen(_Atomic uint32_t *end, uint32_t correlation, bool is_first)
{
    uint32_t known = *end;
    while ((!known || precedes(correlation, known) == is_first) &&
           !atomic_compare_exchange_weak(end, &known, correlation))
        continue;
}

void window_calls_note(uint32_t correlation)
{
    if (!is_on)
        return;
    unsigned window = latest;
    widen(&windows[window].last, correlation, false);
    widen(&windows[window].first, correlation, true);
}

bool window_calls_have(uint32_t correlation)
{
    for (unsigned age = 0; is_on && age < KEPT_WINDOWS; age++) {
        unsigned window = (latest + KEPT_WINDOWS - age) % KEPT_WINDOWS;
        uint32_t first = windows[window].first;
        if (first && !precedes(correlation, first))
            return !precedes(windows[window].last, correlation);
    }
    return !is_on;
}
