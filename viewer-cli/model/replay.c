/* The replay's loop, and the way of each node through its gates. */
#include "viewer-cli/model/replay_state.h"

static bool comes_before(const struct event *a, const struct event *b)
{
    if (a->at_ns != b->at_ns)
        return a->at_ns < b->at_ns;
    return a->kind != b->kind ? a->kind < b->kind : a->subject < b->subject;
}

void replay_post(struct replay *replay, int64_t at_ns, enum event_kind kind, uint32_t subject)
{
    struct event event = {max64(at_ns, replay->now_ns), subject, kind};
    array_push(&replay->events, event);
    struct event *heap = replay->events.items;
    size_t at = replay->events.count - 1;
    for (; at && comes_before(&event, &heap[(at - 1) / 2]); at = (at - 1) / 2)
        heap[at] = heap[(at - 1) / 2];
    heap[at] = event;
}

static struct event take_event(struct replay *replay)
{
    struct event *heap = replay->events.items;
    struct event first = heap[0];
    size_t count = --replay->events.count;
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

static void finish_node(struct replay *replay, uint32_t node, int64_t at_ns)
{
    replay->node_ns[node] = at_ns;
    replay->progress[node] = PROGRESS_DONE;
    replay_wake(replay, node);
}

void replay_start_op(struct replay *replay, uint32_t op)
{
    uint32_t node = replay->graph.op_node[op];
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
    finish_node(replay, replay->graph.op_node[op], at_ns);
}

/* The delay that an operation was seen to have after its last gate stays with that gate, and the
 * other gates get the device's usual one. A delay that nothing explains stays in any case. */
static int64_t delay_after_edge(const struct replay *replay, uint32_t op, const struct edge *edge)
{
    const struct model *model = replay->model;
    const struct op_facts *facts = &model->ops[op];
    const struct device_facts *device = &model->devices[model_device_of(model, op)];
    const struct trace_op *ops = model->trace->ops.items;
    const struct node *from = &replay->graph.nodes.items[edge->from];
    int64_t seen_ns = ops[op].start_ns - facts->gpu_ready_ns;
    if (edge->cause == CAUSE_HARDWARE_QUEUE)
        return device->dispatch_ns;
    if (edge->from_start)
        return ops[op].start_ns - ops[from->item].start_ns;
    if (facts->follows_ordering && seen_ns > TOLERANCE_NS)
        return scenario_fixes_op(replay->scenario, facts->cause, op) ? device->handoff_ns : seen_ns;
    /* In a graph, a kernel follows the one before it with next to no pause. */
    bool joins_graph = facts->cause == CAUSE_LAUNCH_BOUND &&
                       scenario_fixes_op(replay->scenario, CAUSE_LAUNCH_BOUND, op) &&
                       from->kind == NODE_OP && graph_is_dispatch(model, from->item, op);
    if (joins_graph || scenario_fixes_op(replay->scenario, CAUSE_DISPATCH, op))
        return 0;
    if (from->kind != NODE_OP)
        return device->handoff_ns;
    if (facts->follows_ordering && from->item == facts->blocker)
        return seen_ns;
    return graph_is_dispatch(model, from->item, op) ? device->dispatch_ns : device->handoff_ns;
}

static int64_t delay_after_issue(const struct replay *replay, uint32_t op)
{
    const struct model *model = replay->model;
    const struct op_facts *facts = &model->ops[op];
    int64_t usual_ns = model->devices[model_device_of(model, op)].launch_ns;
    int64_t seen_ns = model->trace->ops.items[op].start_ns - facts->issued_ns;
    bool is_fixed = seen_ns > TOLERANCE_NS && scenario_fixes_op(replay->scenario, facts->cause, op);
    return facts->follows_host && !is_fixed ? seen_ns : min64(usual_ns, seen_ns);
}

static int64_t ready_time(const struct replay *replay, uint32_t index)
{
    const struct graph *graph = &replay->graph;
    const struct node *node = &graph->nodes.items[index];
    bool is_op = node->kind == NODE_OP;
    int64_t ready_ns = replay->node_ns[index] + (is_op ? delay_after_issue(replay, node->item) : 0);
    for (uint32_t at = node->first_edge; at < graph_edges_end(graph, index); at++) {
        const struct edge *edge = &graph->edges.items[at];
        int64_t opened_ns = edge->from_start
                                ? replay->schedule->start_ns[graph->nodes.items[edge->from].item]
                                : replay->node_ns[edge->from];
        ready_ns =
            max64(ready_ns, opened_ns + (is_op ? delay_after_edge(replay, node->item, edge) : 0));
    }
    /* Whatever delayed the very first operation, such as a GPU waking up, holds for all. */
    return is_op ? max64(ready_ns, replay->model->trace->ops.items[0].start_ns) : ready_ns;
}

static void pass_gates(struct replay *replay, uint32_t index)
{
    const struct graph *graph = &replay->graph;
    const struct node *node = &graph->nodes.items[index];
    uint32_t *passed = &replay->edges_passed[index];
    for (; node->first_edge + *passed < graph_edges_end(graph, index); ++*passed) {
        const struct edge *edge = &graph->edges.items[node->first_edge + *passed];
        if (replay->progress[edge->from] < (edge->from_start ? PROGRESS_STARTED : PROGRESS_DONE)) {
            replay_park(replay, index, edge->from);
            return;
        }
    }
    if (node->kind == NODE_OP || node->kind == NODE_CALLBACK)
        replay_post(replay, ready_time(replay, index), EVENT_NODE_READY, index);
    else
        finish_node(replay, index, ready_time(replay, index));
}

void replay_issue(struct replay *replay, uint32_t node, int64_t at_ns)
{
    replay->node_ns[node] = at_ns;
    replay->progress[node] = PROGRESS_ISSUED;
    pass_gates(replay, node);
}

static void run_node(struct replay *replay, uint32_t index)
{
    const struct model *model = replay->model;
    const struct node *node = &replay->graph.nodes.items[index];
    if (node->kind == NODE_CALLBACK) {
        int64_t *free_ns =
            &replay->callback_free_ns[trace_process_of_call(model->trace, node->item)];
        *free_ns = max64(*free_ns, replay->now_ns) + model_callback_ns(model, node->item);
        finish_node(replay, index, *free_ns);
    } else if (trace_shape_of(model->trace, node->item)->kind == OP_KERNEL) {
        replay_sms_submit(replay, node->item);
    } else {
        replay_engines_submit(replay, node->item);
    }
}

/* Markers, joins and operations whose call is missing wait for no thread. */
static void issue_the_unowned(struct replay *replay)
{
    const struct model *model = replay->model;
    for (uint32_t index = 0; index < replay->graph.nodes.count; index++) {
        const struct node *node = &replay->graph.nodes.items[index];
        if (node->kind == NODE_MARKER || node->kind == NODE_JOIN)
            replay_issue(replay, index, NEVER_NS);
        else if (node->kind == NODE_OP && model->trace->ops.items[node->item].call == NONE)
            replay_issue(replay, index, model->ops[node->item].issued_ns);
    }
}

static void run_to_the_end(struct replay *replay)
{
    uint32_t node_count = (uint32_t)replay->graph.nodes.count;
    for (;;) {
        while (replay->runnable.count) {
            uint32_t waiter = replay->runnable.items[--replay->runnable.count];
            if (waiter < node_count)
                pass_gates(replay, waiter);
            else
                replay_host_run(replay, waiter - node_count);
        }
        if (!replay->events.count) {
            if (!replay_host_force(replay))
                return;
            continue;
        }
        struct event event = take_event(replay);
        replay->now_ns = event.at_ns;
        if (event.kind == EVENT_NODE_READY)
            run_node(replay, event.subject);
        else if (event.kind == EVENT_SMS_DUE)
            replay_sms_due(replay, event.subject);
        else
            replay_engines_copy_ends(replay, event.subject);
    }
}

void replay_run(struct schedule *schedule, const struct model *model,
                const struct scenario *scenario)
{
    const struct trace *trace = model->trace;
    *schedule = (struct schedule){memory_zeroed(trace->ops.count, sizeof(int64_t)),
                                  memory_zeroed(trace->ops.count, sizeof(int64_t)),
                                  memory_zeroed(trace->ops.count, sizeof(uint32_t))};
    struct replay replay = {model, scenario,
                            scenario->contention ? scenario->contention : &model->contention,
                            schedule, .now_ns = NEVER_NS};
    graph_build(&replay.graph, model, scenario);
    size_t node_count = replay.graph.nodes.count;
    replay.progress = memory_zeroed(node_count, sizeof *replay.progress);
    replay.node_ns = memory_zeroed(node_count, sizeof *replay.node_ns);
    replay.edges_passed = memory_zeroed(node_count, sizeof *replay.edges_passed);
    replay.first_waiter = memory_zeroed(node_count + trace->calls.count, sizeof(uint32_t));
    replay.next_waiter = memory_zeroed(node_count + trace->threads.count, sizeof(uint32_t));
    replay.callback_free_ns = memory_zeroed(trace->processes.count, sizeof(int64_t));
    for (size_t process = 0; process < trace->processes.count; process++)
        replay.callback_free_ns[process] = NEVER_NS;
    replay_sms_create(&replay);
    replay_engines_create(&replay);
    replay_host_create(&replay);

    issue_the_unowned(&replay);
    run_to_the_end(&replay);

    replay_host_free(&replay);
    replay_engines_free(&replay);
    replay_sms_free(&replay);
    free(replay.progress);
    free(replay.node_ns);
    free(replay.edges_passed);
    free(replay.first_waiter);
    free(replay.next_waiter);
    free(replay.callback_free_ns);
    array_free(&replay.events);
    array_free(&replay.runnable);
    schedule->queue = replay.graph.op_queue;
    schedule->queue_count = replay.graph.queue_count;
    replay.graph.op_queue = NULL;
    graph_free(&replay.graph);
}

void schedule_free(struct schedule *schedule)
{
    free(schedule->start_ns);
    free(schedule->end_ns);
    free(schedule->order);
    free(schedule->queue);
}
