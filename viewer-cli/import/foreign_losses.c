/* A launch without work may only have been queued when the profiler stopped. It was dropped if its
 * stream went on, if its thread then synchronized, or if the GPU had long been idle. */
#include "viewer-cli/import/foreign_losses.h"

#include "base/number.h"

#include <string.h>

#define LONG_IDLE_NS (10 * MILLISECOND_NS) /* a choice */

struct launcher {
    uint64_t unanswered; /* its launches without work, which are not yet known to be lost */
    uint32_t stream;     /* of the work before those, or NONE */
};

struct counter {
    const struct foreign *foreign;
    struct map streams;  /* process and correlation -> the stream of its work */
    struct map captures; /* by process: how many are open */
    struct map threads;  /* -> index in launchers */
    ARRAY(struct launcher) launchers;
    int64_t last_end_ns;
    uint64_t lost;
};

static struct launcher *launcher_of(struct counter *counter, const struct foreign_call *call)
{
    uint32_t index = map_number(&counter->threads, pair_key(call->pid, call->thread));
    if (index == counter->launchers.count)
        array_push(&counter->launchers, (struct launcher){.stream = NONE});
    return &counter->launchers.items[index];
}

static void settle(struct counter *counter, struct launcher *launcher, bool are_lost)
{
    counter->lost += are_lost ? launcher->unanswered : 0;
    launcher->unanswered = 0;
}

/* XLA records the launches that it captures into a graph, and not that it does. */
static void add_launch(struct counter *counter, const struct foreign_call *call, bool is_graph)
{
    struct launcher *launcher = launcher_of(counter, call);
    uint32_t stream = map_get(&counter->streams, pair_key(call->pid, call->correlation));
    if (stream == NONE) {
        launcher->unanswered++;
        if (call->start_ns - LONG_IDLE_NS > counter->last_end_ns)
            settle(counter, launcher, true);
    } else if (is_graph || !launcher->unanswered || launcher->stream == NONE ||
               launcher->stream == stream) {
        settle(counter, launcher, !is_graph);
        launcher->stream = stream;
    }
}

static void add_call(struct counter *counter, const struct foreign_call *call)
{
    const char *name = intern_get(&counter->foreign->texts, call->name);
    uint32_t open = map_get(&counter->captures, call->pid);
    open = open == NONE ? 0 : open;
    if (strstr(name, "BeginCapture"))
        map_put(&counter->captures, call->pid, open + 1);
    else if (open && strstr(name, "EndCapture"))
        map_put(&counter->captures, call->pid, open - 1);
    else if (strstr(name, "DeviceSynchronize") || strstr(name, "CtxSynchronize"))
        settle(counter, launcher_of(counter, call), true);
    else if (!open && !call->result && strstr(name, "Launch") && !strstr(name, "HostFunc"))
        add_launch(counter, call, strstr(name, "GraphLaunch"));
}

void foreign_note_lost_work(const struct foreign *foreign, struct writer *writer)
{
    struct counter counter = {.foreign = foreign, .last_end_ns = INT64_MIN};
    array_each (op, &foreign->ops) {
        const struct record_op *row = &op->as.transfer.op;
        map_put(&counter.streams, pair_key(op->pid, row->correlation), row->stream % NONE);
        counter.last_end_ns = max64(counter.last_end_ns, row->end_ns);
    }
    array_each (call, &foreign->calls)
        add_call(&counter, call);
    if (counter.lost && !foreign->ops.count)
        writer_note(writer, HEALTH_UNREAD, counter.lost,
                    "the file has launches but none of their kernels; the profiler's own messages "
                    "may say why");
    else if (counter.lost)
        writer_note(writer, HEALTH_LOST_LAUNCHES, counter.lost, "");
    map_free(&counter.streams);
    map_free(&counter.captures);
    map_free(&counter.threads);
    array_free(&counter.launchers);
}
