/* A graph's edges join nodes, some of which are no operations. Where they were not recorded, as
 * inside a child graph, an operation is taken to follow the one that ended just before it. */
#include "viewer-cli/model/explain/links.h"

#include "viewer-cli/model/explain/guesses.h"

struct linker {
    struct model *model;
    uint32_t *first_edge;  /* by node */
    uint32_t *latest_op;   /* by node */
    uint32_t *visited_for; /* by node: an operation */
    ARRAY(uint32_t) pending;
};

enum {
    LOOK_BACK_OPS = 64,
    MOST_VISITS = 4096,
};

static bool share_launch(const struct trace *trace, uint32_t op, uint32_t other)
{
    return trace->ops.items[op].correlation == trace->ops.items[other].correlation &&
           trace_stream_of(trace, op)->process == trace_stream_of(trace, other)->process;
}

static void follow_edges(struct linker *linker, uint32_t op, uint32_t own_node)
{
    const struct trace *trace = linker->model->trace;
    linker->pending.count = 0;
    array_push(&linker->pending, own_node);
    for (int visits = 0; linker->pending.count && visits < MOST_VISITS;) {
        uint32_t node = linker->pending.items[--linker->pending.count];
        for (size_t at = linker->first_edge[node];
             at < trace->edges.count && trace->edges.items[at].node == node; at++, visits++) {
            uint32_t before = trace->edges.items[at].follows;
            uint32_t other = linker->latest_op[before];
            if (linker->visited_for[before] == op)
                continue;
            linker->visited_for[before] = op;
            if (other != NONE && share_launch(trace, op, other))
                array_push(&linker->model->links, (struct link){other, NONE, CAUSE_STREAM_ORDER});
            else
                array_push(&linker->pending, before);
        }
    }
    linker->latest_op[own_node] = op;
}

static void infer_link(struct model *model, uint32_t op)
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
    array_push(&model->links, (struct link){best, NONE, CAUSE_STREAM_ORDER,
                                            trace_lane_of(trace, best)->stream !=
                                                trace_lane_of(trace, op)->stream});
}

void links_find(struct model *model)
{
    const struct trace *trace = model->trace;
    bool has_graphs = false;
    array_each (lane, &trace->lanes)
        has_graphs |= lane->in_graph;
    struct guesser *guesser = guesses_start(model);
    if (!has_graphs && !guesser)
        return;
    struct linker linker = {model, indices_of_none(trace->node_count),
                            indices_of_none(trace->node_count), indices_of_none(trace->node_count)};
    for (uint32_t at = (uint32_t)trace->edges.count; at-- > 0;)
        linker.first_edge[trace->edges.items[at].node] = at;
    model->first_link = memory_zeroed(trace->ops.count + 1, sizeof *model->first_link);
    for (uint32_t op = 0; op < trace->ops.count; op++) {
        const struct trace_lane *lane = trace_lane_of(trace, op);
        bool is_launched = lane->in_graph && trace->ops.items[op].correlation;
        if (is_launched && lane->node != NONE)
            follow_edges(&linker, op, lane->node);
        else if (is_launched)
            infer_link(model, op);
        if (guesser && !lane->in_graph)
            guesses_link(guesser, op);
        model->first_link[op + 1] = (uint32_t)model->links.count;
    }
    guesses_free(guesser);
    free(linker.first_edge);
    free(linker.latest_op);
    free(linker.visited_for);
    array_free(&linker.pending);
}
