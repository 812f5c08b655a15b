#include "viewer-cli/model/dag.h"

void dag_free(struct dag *dag)
{
    array_free(&dag->nodes);
    array_free(&dag->edges);
    free(dag->op_node);
    free(dag->op_queue);
    free(dag->call_node);
    free(dag->done_ns);
    free(dag->last_to_end);
}

uint32_t dag_marker_before(const struct dag *dag, uint32_t node)
{
    uint32_t first = dag->nodes.items[node].first_edge;
    if (first == dag_edges_end(dag, node))
        return NONE;
    const struct edge *edge = &dag->edges.items[first];
    return edge->cause == CAUSE_STREAM_ORDER && dag->nodes.items[edge->from].kind == NODE_MARKER
               ? edge->from
               : NONE;
}
