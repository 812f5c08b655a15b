#include "agent/captures.h"

#include "agent/thread_memory.h"
#include "base/clock.h"

#include <stdatomic.h>

/* A choice: a capture that goes on makes its next node within this time. */
#define SUSPICION_NS (100 * MILLISECOND_NS)

static atomic_int open_count;
static atomic_uint epoch = 1;
static _Atomic int64_t suspected_until_ns; /* 0 if every beginning has been seen */

void captures_reset(bool is_late)
{
    epoch++;
    open_count = 0;
    suspected_until_ns = is_late ? INT64_MAX : 0;
}

static bool suspects_unseen(void)
{
    return suspected_until_ns && clock_now_ns() < suspected_until_ns;
}

/* Returns whether the thread was known to be capturing. */
static bool set_capturing(bool is_capturing)
{
    struct thread_memory *memory = thread_memory();
    if (!memory)
        return false;
    bool was_capturing = memory->capture_epoch == epoch && memory->is_capturing;
    memory->capture_epoch = epoch;
    memory->is_capturing = is_capturing;
    return was_capturing;
}

void captures_note_begin(void)
{
    set_capturing(true);
    open_count++;
}

/* The end of a capture that was not seen to begin must not count for another. */
void captures_note_end(void)
{
    if (!set_capturing(false) && suspects_unseen())
        return;
    int count = open_count;
    while (count > 0 && !atomic_compare_exchange_weak(&open_count, &count, count - 1))
        continue;
}

/* A thread that was seen to begin or end a capture has no other open, whatever nodes it makes. */
void captures_note_node(void)
{
    const struct thread_memory *memory = thread_memory();
    if (suspected_until_ns && (!memory || memory->capture_epoch != epoch))
        suspected_until_ns = clock_now_ns() + SUSPICION_NS;
}

bool captures_are_open(void)
{
    return atomic_load_explicit(&open_count, memory_order_relaxed) > 0;
}

bool captures_may_be_open(void)
{
    return captures_are_open() || suspects_unseen();
}
