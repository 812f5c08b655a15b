#include "agent/python_threads.h"

#include "agent/peek.h"
#include "agent/publish.h"
#include "agent/python_layout.h"

#include <pthread.h>

enum {
    MOST_THREADS = 4096,       /* a list that changes while it is read may never end */
    LARGEST_DESCRIPTOR = 2304, /* of libc's, for a thread */
    LOCK_WORDS = 26,           /* the whole lock, whose start names its holder */
    /* Up to 3.12, the collector's state has a pointer to its own youngest generation, which lies
     * this far before the pointer. The flag lies this far after it. */
    TO_YOUNGEST = 72,
    TO_COLLECTING = 104,
    FARTHEST_COLLECTOR = 2048,
};

static struct {
    uintptr_t main_thread; /* the last in the list, which lasts as long as the interpreter */
    uintptr_t collecting;
    int id_offset; /* in a pthread_t's descriptor */
} found;

static uintptr_t find_collecting(struct peek *peek, uintptr_t interpreter)
{
    const struct python_layout *layout = python.layout;
    if (layout->debug_gc != PYTHON_ABSENT)
        return interpreter + peek_pointer(peek, python.runtime, layout->debug_gc) +
               peek_pointer(peek, python.runtime, layout->debug_collecting);
    for (int at = TO_YOUNGEST; at < FARTHEST_COLLECTOR; at += (int)sizeof interpreter)
        if (peek_pointer(peek, interpreter, at) == interpreter + (uintptr_t)(at - TO_YOUNGEST))
            return interpreter + (uintptr_t)(at + TO_COLLECTING);
    return 0;
}

void python_threads_prepare(void)
{
    struct peek peek = {0};
    if (!python.layout || found.main_thread)
        return;
    /* The descriptor of a thread that has ended cannot be given to libc, so its id is read. */
    while (found.id_offset < LARGEST_DESCRIPTOR &&
           (uint32_t)peek_int(&peek, (uintptr_t)pthread_self(), found.id_offset) !=
               publish_thread())
        found.id_offset += (int)sizeof(int32_t);
    uintptr_t thread = python.first_thread;
    for (int i = 0; thread && i < MOST_THREADS; i++) {
        found.main_thread = thread;
        thread = peek_pointer(&peek, thread, PYTHON_THREAD_NEXT);
    }
    uintptr_t interpreter = peek_pointer(&peek, found.main_thread, PYTHON_THREAD_INTERPRETER);
    found.collecting = interpreter && python.runtime ? find_collecting(&peek, interpreter) : 0;
}

size_t python_threads_list(struct python_thread *threads, size_t room)
{
    struct peek peek;
    peek.block = 0;
    size_t count = 0;
    for (uintptr_t thread = found.main_thread; thread && count < room; count++) {
        uintptr_t previous = peek_pointer(&peek, thread, PYTHON_THREAD_PREVIOUS);
        uintptr_t descriptor = peek_pointer(&peek, thread, python.layout->thread_id);
        threads[count] =
            (struct python_thread){thread, (uint32_t)peek_int(&peek, descriptor, found.id_offset)};
        thread = previous;
    }
    return count;
}

/* Python's other locks are on the heap or on a stack. */
bool python_is_lock(uintptr_t address)
{
    return address - python.runtime < python.runtime_bytes;
}

uint32_t python_lock_holder(uintptr_t address, const struct python_thread *threads, size_t count)
{
    uintptr_t words[LOCK_WORDS] = {0};
    peek_some(address - address % sizeof *words - sizeof words, words, sizeof words);
    for (size_t at = LOCK_WORDS; at-- > 0;)
        for (size_t i = 0; i < count; i++)
            if (words[at] == threads[i].state)
                return threads[i].id;
    return 0;
}

bool python_is_collecting(void)
{
    int32_t flag = 0;
    return found.collecting && peek_some(found.collecting, &flag, sizeof flag) && flag == 1;
}
