#include "agent/bursts.h"

#include "agent/seen.h"
#include "base/clock.h"
#include "base/number.h"

#include <stdatomic.h>

/* Choices. */
#define RECHECK_NS (20 * MILLISECOND_NS)
enum {
    KINDS = 8192,
    HELD_STEPS = 3,    /* of which two are then whole */
    LONGEST_PART = 20, /* of the period: tracing for so long adds under 1% to the run */
};

static struct {
    struct cadence cadence;
    bool is_on;
    int64_t start_ns, next_ns;
    uint32_t earlier_kinds; /* how many the burst before had */
} timer;

/* What the current burst has seen. Races between threads only move its end a little. */
static struct {
    atomic_uint burst;
    atomic_uint latest_bursts[KINDS];
    atomic_uint kinds, recurring_kinds;
    _Atomic int64_t first_ns, news_ns; /* its first launch, and its latest of a new kernel */
} seen = {.burst = 1};

static int64_t next_start_ns(int64_t now_ns)
{
    int64_t period_ns = timer.cadence.period_ns;
    return now_ns + period_ns - clock_read_ns(CLOCK_REALTIME) % period_ns;
}

static void begin(int64_t now_ns)
{
    timer.is_on = true;
    timer.start_ns = now_ns;
    seen.first_ns = 0;
    timer.earlier_kinds = atomic_exchange(&seen.kinds, 0);
    seen.recurring_kinds = 0;
    seen.burst++;
}

void bursts_start(struct cadence cadence, int64_t now_ns)
{
    timer.cadence = cadence;
    seen.kinds = 0;
    seen.burst++;
    begin(now_ns);
}

/* Layers repeat as steps do, so a pause in the news proves nothing alone. But once the kernels of
 * the burst before have all come again, the time until the last new one is about a step. */
static bool holds_whole_steps(int64_t now_ns)
{
    int64_t first_ns = seen.first_ns;
    return first_ns && seen.recurring_kinds >= timer.earlier_kinds &&
           now_ns - first_ns >=
               max64(timer.cadence.burst_ns, HELD_STEPS * (seen.news_ns - first_ns));
}

bool bursts_advance(int64_t now_ns, int64_t *due_ns)
{
    if (!timer.is_on && now_ns >= timer.next_ns)
        begin(now_ns);
    int64_t least_ns = timer.start_ns + timer.cadence.burst_ns;
    int64_t most_ns = timer.start_ns + timer.cadence.period_ns / LONGEST_PART;
    if (timer.is_on && now_ns >= least_ns && (now_ns >= most_ns || holds_whole_steps(now_ns))) {
        timer.is_on = false;
        timer.next_ns = next_start_ns(now_ns);
    }
    *due_ns = !timer.is_on        ? timer.next_ns
              : now_ns < least_ns ? least_ns
                                  : min64(now_ns + RECHECK_NS, most_ns);
    return timer.is_on;
}

void bursts_note_launch(uint64_t kind, int64_t at_ns)
{
    atomic_uint *latest = &seen.latest_bursts[seen_mix(kind, 0) % KINDS];
    unsigned burst = atomic_load_explicit(&seen.burst, memory_order_relaxed);
    if (atomic_load_explicit(latest, memory_order_relaxed) == burst)
        return;
    unsigned before = atomic_exchange(latest, burst);
    seen.kinds += before != burst;
    seen.recurring_kinds += before + 1 == burst;
    seen.news_ns = at_ns;
    atomic_compare_exchange_strong(&seen.first_ns, &(int64_t){0}, at_ns);
}
