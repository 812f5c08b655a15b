#include "agent/launch_gate.h"

#include "agent/captures.h"
#include "agent/thread_memory.h"
#include "base/clock.h"

#include <stdatomic.h>

#define LONGEST_WAIT_NS (2 * SECOND_NS)
#define SHORT_WAIT_NS (10 * MILLISECOND_NS)
#define POLL_NS (100 * MICROSECOND_NS)

static struct thread_memory *_Atomic closer;
static atomic_int inside;
static atomic_uint epoch = 1;

static bool is_inside(const struct thread_memory *memory)
{
    return memory && memory->gate.epoch == epoch;
}

void launch_gate_enter(unsigned correlation)
{
    struct thread_memory *memory = thread_memory();
    if (!memory || is_inside(memory) || closer == memory)
        return;
    /* Counted first, so that either this thread sees the closer or the closer sees it. */
    inside++;
    for (int64_t due_ns = 0; closer && (!due_ns || clock_now_ns() < due_ns); inside++) {
        due_ns = due_ns ? due_ns : clock_now_ns() + LONGEST_WAIT_NS;
        inside--;
        clock_sleep(POLL_NS);
    }
    memory->gate = (struct thread_gate){.epoch = epoch, .correlation = correlation};
}

void launch_gate_leave(unsigned correlation)
{
    struct thread_memory *memory = thread_memory();
    if (is_inside(memory) && memory->gate.correlation == correlation) {
        memory->gate.epoch = 0;
        inside--;
    }
}

static bool close_within(int64_t wait_ns, bool awaits_captures)
{
    struct thread_memory *memory = thread_memory();
    int own = is_inside(memory);
    for (int64_t due_ns = clock_now_ns() + wait_ns; memory && clock_now_ns() < due_ns;
         clock_sleep(POLL_NS)) {
        /* A capture must go on to its end. */
        closer = awaits_captures && captures_may_be_open() ? NULL : memory;
        if (closer && inside <= own && !(awaits_captures && captures_may_be_open()))
            return true;
    }
    launch_gate_open();
    return false;
}

bool launch_gate_close(void)
{
    return close_within(LONGEST_WAIT_NS, true);
}

bool launch_gate_try_closing(void)
{
    return close_within(SHORT_WAIT_NS, false);
}

void launch_gate_open(void)
{
    closer = NULL;
}

void launch_gate_reset(void)
{
    epoch++;
    inside = 0;
}
