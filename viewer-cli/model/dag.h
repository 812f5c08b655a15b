/* The DAG: the orderings that CUDA's rules put between a program's operations. Every edge leads
 * from an earlier node to a later one, so there is no cycle whatever the trace holds. */
#pragma once

#include "base/array.h"
#include "base/map.h"
#include "viewer-cli/model/cause.h"

#include <stdbool.h>
#include <stdint.h>

enum node_kind {
    NODE_OP,
    NODE_CALLBACK, /* a host function */
    NODE_MARKER,   /* an event record or wait: takes a place in its stream, but no time */
    NODE_JOIN,     /* is done when all that it gathers is */
};

struct node {
    uint32_t first_edge; /* its edges run up to the next node's first */
    uint32_t item;       /* the operation, or the call; NONE for a join */
    uint8_t kind;
};

struct edge {
    uint32_t from;
    uint8_t cause;
    bool from_start; /* opens when `from` starts, rather than when it ends */
};

struct dag {
    ARRAY(struct node) nodes;
    ARRAY(struct edge) edges;
    uint32_t *op_node;
    uint32_t *op_queue; /* under a scenario: see struct placement */
    uint32_t queue_count;
    uint32_t *call_node; /* what a call awaits, or the host function that it queues; or NONE */

    /* By node, in the DAG of the recording alone. */
    int64_t *done_ns;
    uint32_t *last_to_end; /* the operation or host function that it was done with; or NONE */
};

void dag_free(struct dag *dag);

static inline uint32_t dag_edges_end(const struct dag *dag, uint32_t node)
{
    return node + 1 < dag->nodes.count ? dag->nodes.items[node + 1].first_edge
                                       : (uint32_t)dag->edges.count;
}

/* Returns the marker just before `node` in its stream, whose gates are then `node`'s too. */
uint32_t dag_marker_before(const struct dag *dag, uint32_t node);
