#include "viewer-cli/model/replay/state.h"

int64_t replay_rest_after(const struct replay *replay, uint32_t node, const struct edge *edge)
{
    const struct trace *trace = replay->model->trace;
    const struct node *nodes = replay->dag.nodes.items;
    if (!edge->from_start || edge->cause == CAUSE_HARDWARE_QUEUE || nodes[node].kind != NODE_OP ||
        trace_op_config_of(trace, nodes[node].item)->kind != OP_KERNEL)
        return -1;
    const struct trace_op *own = &trace->ops.items[nodes[node].item];
    int64_t ended_ns = trace->ops.items[nodes[edge->from].item].end_ns;
    return ended_ns > own->start_ns && ended_ns <= own->end_ns ? own->end_ns - ended_ns : -1;
}

static bool comes_before(const struct event *a, const struct event *b)
{
    if (a->at_ns != b->at_ns)
        return a->at_ns < b->at_ns;
    return a->kind != b->kind ? a->kind < b->kind : a->subject < b->subject;
}

void replay_post(struct replay *replay, int64_t at_ns, enum event_kind kind, uint32_t subject)
{
    struct event event = {.at_ns = max64(at_ns, replay->now_ns), .subject = subject, .kind = kind};
    array_push(&replay->events, event);
    struct event *heap = replay->events.items;
    size_t at = replay->events.count - 1;
    for (; at && comes_before(&event, &heap[(at - 1) / 2]); at = (at - 1) / 2)
        heap[at] = heap[(at - 1) / 2];
    heap[at] = event;
}

struct event replay_take_event(struct replay *replay)
{
    struct event *heap = replay->events.items;
    struct event first = heap[0];
    size_t count = --replay->events.count;
    if (!count)
        return first;
    size_t at = 0;
    for (size_t child = 1; child < count; at = child, child = 2 * child + 1) {
        child += child + 1 < count && comes_before(&heap[child + 1], &heap[child]);
        if (!comes_before(&heap[child], &heap[count]))
            break;
        heap[at] = heap[child];
    }
    heap[at] = heap[count];
    return first;
}

void replay_park(struct replay *replay, uint32_t waiter, uint32_t awaited)
{
    replay->next_waiter[waiter] = replay->first_waiter[awaited];
    replay->first_waiter[awaited] = waiter + 1;
}

void replay_wake(struct replay *replay, uint32_t awaited)
{
    for (uint32_t *first = &replay->first_waiter[awaited]; *first;
         *first = replay->next_waiter[*first - 1])
        array_push(&replay->runnable, *first - 1);
}

void replay_finish_node(struct replay *replay, uint32_t node, int64_t at_ns)
{
    replay->node_ns[node] = at_ns;
    replay->progress[node] = PROGRESS_DONE;
    replay_wake(replay, node);
}

void replay_start_op(struct replay *replay, uint32_t op)
{
    uint32_t node = replay->dag.op_node[op];
    if (replay->progress[node] >= PROGRESS_STARTED)
        return;
    replay->schedule->start_ns[op] = replay->now_ns;
    replay->schedule->order[replay->started_ops++] = op;
    replay->progress[node] = PROGRESS_STARTED;
    replay_wake(replay, node);
}

void replay_end_op(struct replay *replay, uint32_t op, int64_t at_ns)
{
    replay->schedule->end_ns[op] = at_ns;
    replay_finish_node(replay, replay->dag.op_node[op], at_ns);
}
