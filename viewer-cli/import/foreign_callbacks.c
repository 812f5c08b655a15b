#include "viewer-cli/import/foreign_callbacks.h"

#include "base/number.h"

#include <string.h>

/* Far longer than any delay between an operation's last gate and its start. */
#define HELD_NS (100 * MICROSECOND_NS)

struct stream {
    int64_t free_ns;   /* the end of the latest operation that was issued to it */
    bool has_callback; /* behind that operation */
};

struct thread {
    uint32_t last_stream;    /* its id, or 0 */
    ARRAY(uint32_t) pending; /* the host functions since its last operation */
};

struct finder {
    uint32_t *found;
    struct map stream_numbers, thread_numbers;
    ARRAY(struct stream) streams;
    ARRAY(struct thread) threads;
};

static struct stream *stream_of(struct finder *finder, uint32_t pid, uint32_t id)
{
    uint32_t number = map_number(&finder->stream_numbers, pair_key(pid, id));
    if (number == finder->streams.count || !finder->streams.items)
        array_push(&finder->streams, (struct stream){.free_ns = INT64_MIN});
    return &finder->streams.items[number];
}

static struct thread *thread_of(struct finder *finder, const struct foreign_call *call)
{
    uint32_t number = map_number(&finder->thread_numbers, pair_key(call->pid, call->thread));
    if (number == finder->threads.count || !finder->threads.items)
        array_push(&finder->threads, (struct thread){0});
    return &finder->threads.items[number];
}

/* The thread's pending functions lead this operation if it was held with nothing known ahead of it.
 */
static void add_op(struct finder *finder, const struct foreign_call *call,
                   const struct record_op *op)
{
    struct thread *thread = thread_of(finder, call);
    struct stream own = *stream_of(finder, call->pid, op->stream);
    int64_t ready_ns = max64(call->end_ns, own.free_ns);
    bool was_held =
        op->start_ns > ready_ns && (uint64_t)op->start_ns - (uint64_t)ready_ns > HELD_NS;
    if (!thread->last_stream || (was_held && !own.has_callback))
        array_each (callback, &thread->pending)
            finder->found[*callback] = op->stream;
    else if (thread->pending.count)
        stream_of(finder, call->pid, thread->last_stream)->has_callback = true;
    thread->pending.count = 0;
    thread->last_stream = op->stream;
    *stream_of(finder, call->pid, op->stream) = (struct stream){.free_ns = op->end_ns};
}

uint32_t *foreign_callbacks_find_streams(const struct foreign *foreign, const struct map *issued)
{
    struct finder finder = {.found = memory_zeroed(foreign->calls.count, sizeof(uint32_t))};
    for (uint32_t at = 0; at < foreign->calls.count; at++) {
        const struct foreign_call *call = &foreign->calls.items[at];
        const char *name = intern_get(&foreign->texts, call->name);
        uint32_t op = map_get(issued, pair_key(call->pid, call->correlation));
        if (op != NONE) {
            add_op(&finder, call, &foreign->ops.items[op].as.transfer.op);
        } else if (strstr(name, "HostFunc") || strstr(name, "AddCallback")) {
            struct thread *thread = thread_of(&finder, call);
            finder.found[at] = thread->last_stream;
            array_push(&thread->pending, at);
        }
    }
    array_each (thread, &finder.threads)
        array_free(&thread->pending);
    array_free(&finder.threads);
    array_free(&finder.streams);
    map_free(&finder.thread_numbers);
    map_free(&finder.stream_numbers);
    return finder.found;
}
