#include "viewer-cli/model/explain/ancestry.h"

uint32_t ancestry_find(struct ancestry *ancestry, uint32_t node, uint32_t op)
{
    uint32_t first_node = op == NONE ? 0 : ancestry->model->dag.op_node[op];
    const struct dag *dag = &ancestry->model->dag;
    const struct trace *trace = ancestry->model->trace;
    uint32_t count = 0;
    ancestry->searches++;
    ancestry->visit_count = 0;
    ancestry->gave_up = false;
    if (node != NONE && node >= first_node)
        ancestry->visits[count++] = (struct visit){.node = node, .from = NONE};
    for (uint32_t visit = 0; visit < count; visit++) {
        uint32_t index = ancestry->visits[visit].node;
        const struct node *at = &dag->nodes.items[index];
        ancestry->visit_count = visit + 1;
        if (at->kind == NODE_OP && op != NONE &&
            trace_placement_of(trace, at->item)->stream == trace_placement_of(trace, op)->stream)
            return visit;
        for (uint32_t i = at->first_edge; i < dag_edges_end(dag, index); i++) {
            const struct edge *edge = &dag->edges.items[i];
            if (edge->from < first_node || edge->cause == CAUSE_HARDWARE_QUEUE ||
                edge->cause == CAUSE_LAZY_LOAD ||
                ancestry->search_of[edge->from] == ancestry->searches)
                continue;
            ancestry->search_of[edge->from] = ancestry->searches;
            if (count < MOST_VISITS)
                ancestry->visits[count++] =
                    (struct visit){.node = edge->from, .from = visit, .cause = edge->cause};
            else
                ancestry->gave_up = true;
        }
    }
    return NONE;
}

bool ancestry_is_host_wait(const struct model *model, uint32_t call)
{
    const struct call_facts *facts = &model->calls[call];
    /* A program cannot rely on a full queue. */
    return (facts->awaits && facts->cause != CAUSE_QUEUE_FULL) ||
           (model_is_query(model, call) && trace_call_info_of(model->trace, call)->result == 0);
}

bool ancestry_is_deliberate_wait(const struct model *model, uint32_t call)
{
    return ancestry_is_host_wait(model, call) &&
           (model->calls[call].cause == CAUSE_HOST_SYNC || model_is_query(model, call));
}

bool ancestry_covers(struct ancestry *ancestry, uint32_t call, uint32_t op, uint32_t *found)
{
    const struct model *model = ancestry->model;
    const struct trace *trace = model->trace;
    const struct trace_call_info *info = trace_call_info_of(trace, call);
    enum awaits awaits = model->calls[call].awaits;
    *found = NONE;
    ancestry->gave_up = false;
    if (trace->ops.items[op].call == call)
        return true;
    if (trace_process_of_call(trace, call) != trace_stream_of(trace, op)->process ||
        trace->ops.items[op].end_ns > trace->calls.items[call].end_ns + SKEW_NS)
        return false;
    if (awaits == AWAITS_NOTHING ||
        (awaits == AWAITS_CONTEXT && info->context == trace_stream_of(trace, op)->context))
        return true;
    *found = ancestry_find(ancestry, model->dag.call_node[call], op);
    return *found != NONE;
}
