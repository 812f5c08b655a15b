#include "viewer-cli/model/replay/nodes.h"

static bool opens_at_start(const struct replay *replay, uint32_t node, const struct edge *edge)
{
    return edge->from_start && replay_rest_after(replay, node, edge) < 0;
}

static int64_t usual_dispatch(const struct replay *replay, const struct device_facts *device)
{
    static const int64_t factors[OUTLOOK_COUNT] = {[OUTLOOK_LIKELY] = 1, [OUTLOOK_WORST] = 2};
    replay->schedule->rests_on_guess |= device->dispatch_is_assumed;
    return device->dispatch_ns *
           (device->dispatch_is_assumed ? factors[replay->contention->outlook] : 1);
}

/* The delay that an operation was seen to have after its last gate stays with that gate, and the
 * other gates get the device's usual one. A delay that nothing explains stays in any case. */
static int64_t delay_after_edge(const struct replay *replay, uint32_t op, const struct edge *edge)
{
    const struct model *model = replay->model;
    const struct op_facts *facts = &model->ops[op];
    const struct device_facts *device = &model->devices[model_device_of(model, op)];
    const struct trace_op *ops = model->trace->ops.items;
    const struct node *from = &replay->dag.nodes.items[edge->from];
    int64_t seen_ns = ops[op].start_ns - facts->gpu_ready_ns;
    if (edge->cause == CAUSE_HARDWARE_QUEUE)
        return device->dispatch_ns;
    if (edge->from_start)
        return opens_at_start(replay, replay->dag.op_node[op], edge)
                   ? ops[op].start_ns - ops[from->item].start_ns
                   : 0;
    if (facts->follows_ordering && seen_ns > TOLERANCE_NS)
        return scenario_fixes_op(replay->scenario, facts->cause, op) ? device->handoff_ns : seen_ns;
    /* In a CUDA graph, a kernel follows the one before it with next to no gap. */
    bool joins_graph = facts->cause == CAUSE_LAUNCH_BOUND &&
                       scenario_fixes_op(replay->scenario, CAUSE_LAUNCH_BOUND, op) &&
                       from->kind == NODE_OP && model_is_dispatch(model, from->item, op);
    if (joins_graph || scenario_fixes_op(replay->scenario, CAUSE_DISPATCH, op))
        return 0;
    if (from->kind != NODE_OP)
        return device->handoff_ns;
    if (facts->follows_ordering && from->item == facts->blocker)
        return seen_ns;
    /* The recording shows that it could follow that operation at least this closely. */
    int64_t recorded_ns = ops[op].start_ns - ops[from->item].end_ns;
    int64_t usual_ns = model_is_dispatch(model, from->item, op) ? usual_dispatch(replay, device)
                                                                : device->handoff_ns;
    return recorded_ns >= 0 ? min64(usual_ns, recorded_ns) : usual_ns;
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
    const struct dag *dag = &replay->dag;
    const struct node *node = &dag->nodes.items[index];
    bool is_op = node->kind == NODE_OP;
    int64_t ready_ns = replay->node_ns[index] + (is_op ? delay_after_issue(replay, node->item) : 0);
    for (uint32_t at = node->first_edge; at < dag_edges_end(dag, index); at++) {
        const struct edge *edge = &dag->edges.items[at];
        int64_t opened_ns = opens_at_start(replay, index, edge)
                                ? replay->schedule->start_ns[dag->nodes.items[edge->from].item]
                                : replay->node_ns[edge->from];
        ready_ns =
            max64(ready_ns, opened_ns + (is_op ? delay_after_edge(replay, node->item, edge) : 0));
    }
    /* No operation starts before the first one did: what delayed that, such as a GPU waking up,
     * would delay any. */
    return is_op ? max64(ready_ns, replay->model->trace->ops.items[0].start_ns) : ready_ns;
}

void replay_pass_gates(struct replay *replay, uint32_t index)
{
    const struct dag *dag = &replay->dag;
    const struct node *node = &dag->nodes.items[index];
    uint32_t *passed = &replay->edges_passed[index];
    for (; node->first_edge + *passed < dag_edges_end(dag, index); ++*passed) {
        const struct edge *edge = &dag->edges.items[node->first_edge + *passed];
        if (replay->progress[edge->from] <
            (opens_at_start(replay, index, edge) ? PROGRESS_STARTED : PROGRESS_DONE)) {
            replay_park(replay, index, edge->from);
            return;
        }
    }
    if (node->kind == NODE_OP || node->kind == NODE_CALLBACK)
        replay_post(replay, ready_time(replay, index), EVENT_NODE_READY, index);
    else
        replay_finish_node(replay, index, ready_time(replay, index));
}

void replay_issue(struct replay *replay, uint32_t node, int64_t at_ns)
{
    replay->node_ns[node] = at_ns;
    replay->progress[node] = PROGRESS_ISSUED;
    replay_pass_gates(replay, node);
}
