/* A graph's edges join nodes, some of which are no operations. Where they were not recorded, as
 * inside a child graph, an operation is taken to follow the one that ended just before it. */
#include "viewer-cli/model/explain/dependencies.h"

#include "viewer-cli/model/explain/inferred_waits.h"

struct finder {
    struct model *model;
    uint32_t *first_edge;  /* by node */
    uint32_t *latest_op;   /* by node */
    uint32_t *visited_for; /* by node: an operation */
    ARRAY(uint32_t) pending;
};

enum {
    MOST_VISITS = 4096, /* bounds the cost of a search */
};

static bool share_launch(const struct trace *trace, uint32_t op, uint32_t other)
{
    return trace->ops.items[op].correlation == trace->ops.items[other].correlation &&
           trace_stream_of(trace, op)->process == trace_stream_of(trace, other)->process;
}

static void follow_edges(struct finder *finder, uint32_t op, uint32_t own_node)
{
    const struct trace *trace = finder->model->trace;
    finder->pending.count = 0;
    array_push(&finder->pending, own_node);
    for (int visits = 0; finder->pending.count && visits < MOST_VISITS;) {
        uint32_t node = finder->pending.items[--finder->pending.count];
        for (size_t at = finder->first_edge[node];
             at < trace->edges.count && trace->edges.items[at].node == node; at++, visits++) {
            uint32_t before = trace->edges.items[at].follows;
            uint32_t other = finder->latest_op[before];
            if (finder->visited_for[before] == op)
                continue;
            finder->visited_for[before] = op;
            if (other != NONE && share_launch(trace, op, other))
                array_push(&finder->model->dependencies,
                           (struct dependency){
                               .before = other, .call = NONE, .cause = CAUSE_STREAM_ORDER});
            else
                array_push(&finder->pending, before);
        }
    }
    finder->latest_op[own_node] = op;
}

static void infer_dependency(struct model *model, uint32_t op)
{
    const struct trace *trace = model->trace;
    const struct trace_op *ops = trace->ops.items;
    uint32_t best = NONE;
    for (uint32_t other = op; other-- > 0 && op - other <= LOOK_BACK_OPS;)
        if (share_launch(trace, op, other) && ops[other].end_ns <= ops[op].start_ns + TIE_NS &&
            (best == NONE || ops[other].end_ns > ops[best].end_ns))
            best = other;
    if (best == NONE || ops[op].start_ns - ops[best].end_ns > TOLERANCE_NS)
        return;
    array_push(&model->dependencies,
               (struct dependency){.before = best,
                                   .call = NONE,
                                   .cause = CAUSE_STREAM_ORDER,
                                   .is_inferred = trace_placement_of(trace, best)->stream !=
                                                  trace_placement_of(trace, op)->stream});
}

void dependencies_find(struct model *model)
{
    const struct trace *trace = model->trace;
    bool has_graphs = false;
    array_each (placement, &trace->placements)
        has_graphs |= placement->in_graph;
    struct inference *inference = inferred_waits_start(model);
    if (!has_graphs && !inference)
        return;
    struct finder finder = {.model = model,
                            .first_edge = indices_of_none(trace->node_count),
                            .latest_op = indices_of_none(trace->node_count),
                            .visited_for = indices_of_none(trace->node_count)};
    for (uint32_t at = (uint32_t)trace->edges.count; at-- > 0;)
        finder.first_edge[trace->edges.items[at].node] = at;
    model->first_dependency = memory_zeroed(trace->ops.count + 1, sizeof *model->first_dependency);
    for (uint32_t op = 0; op < trace->ops.count; op++) {
        const struct trace_placement *placement = trace_placement_of(trace, op);
        bool is_launched = placement->in_graph && trace->ops.items[op].correlation;
        if (is_launched && placement->node != NONE)
            follow_edges(&finder, op, placement->node);
        else if (is_launched)
            infer_dependency(model, op);
        if (inference && !placement->in_graph)
            inferred_waits_add(inference, op);
        model->first_dependency[op + 1] = (uint32_t)model->dependencies.count;
    }
    inferred_waits_free(inference);
    free(finder.first_edge);
    free(finder.latest_op);
    free(finder.visited_for);
    array_free(&finder.pending);
}
