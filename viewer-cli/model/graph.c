#include "viewer-cli/model/graph.h"

void graph_free(struct graph *graph)
{
    array_free(&graph->nodes);
    array_free(&graph->edges);
    free(graph->op_node);
    free(graph->op_queue);
    free(graph->call_node);
    free(graph->done_ns);
    free(graph->last_to_end);
}

uint32_t graph_marker_before(const struct graph *graph, uint32_t node)
{
    uint32_t first = graph->nodes.items[node].first_edge;
    if (first == graph_edges_end(graph, node))
        return NONE;
    const struct edge *edge = &graph->edges.items[first];
    return edge->cause == CAUSE_STREAM_ORDER && graph->nodes.items[edge->from].kind == NODE_MARKER
               ? edge->from
               : NONE;
}
