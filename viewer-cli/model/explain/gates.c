#include "viewer-cli/model/explain/gates.h"

#include "viewer-cli/model/explain/hardware.h"

static struct gate gate_of_edge(const struct model *model, uint32_t op, const struct node *owner,
                                const struct edge *edge)
{
    const struct dag *dag = &model->dag;
    int64_t start_ns = model->trace->ops.items[op].start_ns;
    int64_t done_ns = dag->done_ns[edge->from];
    uint32_t last = dag->last_to_end[edge->from];
    if (last == NONE || (done_ns > start_ns + TOLERANCE_NS && edge->cause != CAUSE_STREAM_ORDER) ||
        (edge->cause == CAUSE_LAZY_LOAD && model->ops[op].ignores_load))
        return NO_GATE;

    const struct node *opener = &dag->nodes.items[last];
    struct gate gate = {.cause = edge->cause,
                        .opened_ns = min64(done_ns, start_ns),
                        .blocker = opener->item,
                        .held_by = owner->kind == NODE_MARKER ? owner->item : NONE};
    for (uint32_t at = model->first_dependency ? model->first_dependency[op] : 0;
         model->first_dependency && at < model->first_dependency[op + 1]; at++) {
        const struct dependency *dependency = &model->dependencies.items[at];
        if (dependency->before != NONE && dag->op_node[dependency->before] == edge->from &&
            dependency->cause == edge->cause) {
            gate.is_inferred = dependency->is_inferred;
            gate.held_by = dependency->call;
        }
    }
    if (opener->kind == NODE_CALLBACK) {
        gate.cause = CAUSE_HOST_CALLBACK;
        gate.held_by = opener->item;
        gate.blocker = NONE;
        gate.is_inferred = true;
    }
    return gate;
}

void gates_of_orderings(const struct model *model, uint32_t op,
                        struct gate gates[ORDERING_GATE_COUNT])
{
    const struct dag *dag = &model->dag;
    for (int kind = 0; kind < ORDERING_GATE_COUNT; kind++)
        gates[kind] = NO_GATE;
    for (uint32_t index = dag->op_node[op], marker; index != NONE; index = marker) {
        const struct node *node = &dag->nodes.items[index];
        marker = dag_marker_before(dag, index);
        for (uint32_t at = node->first_edge + (marker != NONE); at < dag_edges_end(dag, index);
             at++) {
            struct gate gate = gate_of_edge(model, op, node, &dag->edges.items[at]);
            int rank = cause_info(gate.cause)->tie_rank;
            assert(rank <= ORDERING_GATE_COUNT);
            if (rank && gate.opened_ns > gates[rank - 1].opened_ns)
                gates[rank - 1] = gate;
        }
    }
}

/* Whether the operation started so early in its call that the call's end says nothing of when it
 * was issued. */
static bool started_inside_call(const struct model *model, uint32_t op)
{
    const struct trace_op *row = &model->trace->ops.items[op];
    return row->call != NONE && model->calls[row->call].first_op == op &&
           !awaits_before_issuing(model->calls[row->call].awaits) &&
           (model->calls[row->call].awaits == AWAITS_OWN_OP ||
            row->start_ns + TOLERANCE_NS < model->trace->calls.items[row->call].end_ns);
}

static int64_t earliest_issue(const struct model *model, uint32_t op)
{
    const struct trace_op *row = &model->trace->ops.items[op];
    if (row->call == NONE)
        return NEVER_NS;
    const struct trace_call *call = &model->trace->calls.items[row->call];
    uint32_t first = model->calls[row->call].first_op;
    if (first != op)
        return model->ops[first].issued_ns;
    return min64(row->start_ns, started_inside_call(model, op)
                                    ? min64(call->end_ns, call->start_ns + model->call_cost_ns)
                                    : call->end_ns);
}

static void blame(struct op_facts *facts, struct gate gate, int64_t waited_ns)
{
    facts->cause = (uint8_t)gate.cause;
    facts->blocker = gate.blocker;
    facts->held_by = gate.held_by;
    facts->limiter = (uint8_t)gate.limiter;
    facts->lacking = gate.lacking;
    facts->is_inferred = gate.is_inferred;
    facts->waited_ns = max64(0, waited_ns);
    facts->is_evidence = waited_ns > 0;
}

/* Returns the gate that opened last, and in `runner_up_ns` when the last of the others did. */
static struct gate last_plain_gate(const struct model *model, uint32_t op, int64_t *runner_up_ns)
{
    struct op_facts *facts = &model->ops[op];
    struct gate gates[ORDERING_GATE_COUNT + 1];
    gates_of_orderings(model, op, gates);
    gates[ORDERING_GATE_COUNT] = (struct gate){.cause = CAUSE_LAUNCH_BOUND,
                                               .opened_ns = facts->issued_ns,
                                               .blocker = NONE,
                                               .held_by = NONE};

    int last = 0;
    facts->gpu_ready_ns = NEVER_NS;
    for (int kind = 0; kind <= ORDERING_GATE_COUNT; kind++) {
        if (gates[kind].opened_ns > gates[last].opened_ns + TIE_NS)
            last = kind;
        if (kind < ORDERING_GATE_COUNT)
            facts->gpu_ready_ns = max64(facts->gpu_ready_ns, gates[kind].opened_ns);
    }
    *runner_up_ns = model->devices[model_device_of(model, op)].first_start_ns;
    for (int kind = 0; kind <= ORDERING_GATE_COUNT; kind++)
        if (kind != last)
            *runner_up_ns = max64(*runner_up_ns, gates[kind].opened_ns);
    return gates[last];
}

/* A wait in its stream whose end is not known explains a start that nothing else does. */
static struct gate open_wait_gate(const struct model *model, uint32_t op, struct gate unexplained)
{
    for (uint32_t at = model->first_dependency ? model->first_dependency[op] : 0;
         model->first_dependency && at < model->first_dependency[op + 1]; at++) {
        const struct dependency *wait = &model->dependencies.items[at];
        if (wait->before == NONE)
            return (struct gate){.cause = wait->cause,
                                 .opened_ns = unexplained.opened_ns,
                                 .blocker = NONE,
                                 .held_by = wait->call,
                                 .is_inferred = true};
    }
    return unexplained;
}

/* Without its call, an operation may have been issued at any time up to its start. So no length is
 * given to its wait, and all that is known is whether it came right behind other work. */
static void blame_without_call(struct op_facts *facts, struct gate gate, int64_t start_ns)
{
    bool follows_at_once = gate.cause && start_ns - gate.opened_ns <= TOLERANCE_NS;
    blame(facts,
          follows_at_once ? gate
                          : (struct gate){.cause = CAUSE_UNEXPLAINED,
                                          .opened_ns = start_ns,
                                          .blocker = NONE,
                                          .held_by = NONE,
                                          .is_inferred = true},
          0);
    facts->is_evidence = follows_at_once;
}

static void find_gate(struct model *model, struct hardware *hardware, uint32_t op)
{
    struct op_facts *facts = &model->ops[op];
    int64_t start_ns = model->trace->ops.items[op].start_ns;
    int64_t first_start_ns = model->devices[model_device_of(model, op)].first_start_ns;
    facts->issued_ns = earliest_issue(model, op);
    int64_t runner_up_ns;
    struct gate gate = last_plain_gate(model, op, &runner_up_ns);
    int64_t ready_ns = max64(gate.opened_ns, first_start_ns);
    facts->follows_host = gate.cause == CAUSE_LAUNCH_BOUND || gate.cause == CAUSE_NONE;
    facts->follows_ordering = !facts->follows_host;
    if (gate.cause == CAUSE_NONE)
        facts->issued_ns = start_ns;
    if (model->trace->ops.items[op].call == NONE && start_ns > first_start_ns) {
        blame_without_call(facts, gate, start_ns);
        return;
    }
    if (start_ns - ready_ns <= (gate.cause == CAUSE_LAZY_LOAD
                                    ? model_load_tolerance_ns(model, op, ready_ns)
                                    : TOLERANCE_NS)) {
        blame(facts, gate, gate.opened_ns - runner_up_ns);
        return;
    }

    gate = hardware_gate(hardware, op, ready_ns);
    if (gate.cause) {
        facts->follows_host = facts->follows_ordering = false;
        model->contexts[trace_stream_of(model->trace, op)->context].channels_bind |=
            gate.cause == CAUSE_HARDWARE_QUEUE;
        facts->waits_for_channel_end =
            gate.cause == CAUSE_HARDWARE_QUEUE &&
            gate.opened_ns > model->trace->ops.items[gate.blocker].start_ns;
    } else if (started_inside_call(model, op)) {
        facts->issued_ns = start_ns;
        facts->follows_host = true;
        facts->follows_ordering = false;
        gate = (struct gate){
            .cause = CAUSE_LAUNCH_BOUND, .opened_ns = start_ns, .blocker = NONE, .held_by = NONE};
        ready_ns = max64(facts->gpu_ready_ns, first_start_ns);
    } else {
        gate = hardware_foreign_gate(hardware, op, ready_ns);
        if (gate.cause == CAUSE_UNEXPLAINED)
            gate = open_wait_gate(model, op, gate);
    }
    blame(facts, gate, start_ns - ready_ns);
}

void gates_find(struct model *model)
{
    struct hardware *hardware = hardware_create(model);
    for (uint32_t op = 0; op < model->trace->ops.count; op++) {
        find_gate(model, hardware, op);
        hardware_note_start(hardware, op);
    }
    hardware_free(hardware);
}
