/* The state in which the DAG is built: the latest work of each queue, and of each set of queues. */
#pragma once

#include "viewer-cli/model/order/assignment.h"

/* The latest work of a set of queues. Each join gathers the one before and the queues that have
 * moved since, which keeps the DAG linear in the trace however many streams there are. */
struct frontier {
    uint32_t join;
    ARRAY(uint32_t) moved;
};

enum {
    ALL_QUEUES,
    BLOCKING_QUEUES,
    FRONTIER_COUNT,
};

struct context_state {
    struct frontier frontiers[FRONTIER_COUNT];
    uint32_t legacy_tail;
    uint32_t load; /* what the latest loading of code waits for */
    uint32_t barrier,
        barrier_call; /* what all its later work waits for, and the latest call that asked */
    bool has_greens;
};

struct queue {
    uint32_t tail;
    uint32_t fence_passed, load_passed;
    uint32_t barriers_passed[2]; /* of its context, and of the primary one */
    uint32_t parent_passed;      /* for an extra queue: its stream's tail when it last looked */
    uint32_t thread;             /* that issued its latest operation, or NONE */
    bool has_moved[FRONTIER_COUNT];
    uint32_t last_op, own_tail; /* the latest operation, and the tail that it left; or NONE */
    int64_t busy_until_ns;      /* when that tail was done, as recorded */
};

struct builder {
    struct dag *dag;
    const struct model *model;
    const struct scenario *scenario;
    struct assignment assignment;
    struct context_state *contexts;
    struct queue *queues;
    uint32_t *next_op;      /* by stream: the first that has no node yet */
    uint32_t *channel_last; /* by channel: an operation */
    struct map events;      /* process and event -> node + 1, or 0 for no work */
    uint32_t launch_entry;  /* what the CUDA graph that is being launched waits for */
    bool keeps_conflicts;   /* the scenario removes orderings, so data edges must be spelled out */
};

uint32_t dag_add_node(struct dag *dag, enum node_kind kind, uint32_t item);

/* Adds to the latest node. */
void dag_add_edge(struct dag *dag, uint32_t from, enum cause cause, bool from_start);

uint32_t builder_join_frontier(struct builder *builder, uint32_t context, int which);

/* Either may be NONE. */
uint32_t dag_join(struct dag *dag, uint32_t a, uint32_t b);

/* All the work of a context so far, with that of the green contexts that were split from it. */
uint32_t builder_join_context(struct builder *builder, uint32_t context);

/* All the work of a stream so far, on whichever queues it was put. */
uint32_t builder_join_stream(struct builder *builder, uint32_t stream);

/* Where a stream's chains were dealt out, a thread waits only for its own. Returns those, or NONE.
 */
uint32_t builder_join_chains_of(struct builder *builder, uint32_t stream, uint32_t thread);

/* What the legacy default stream makes the next work in this queue wait for, if that is new. */
uint32_t builder_pass_fence(struct builder *builder, struct place place);

void builder_set_tail(struct builder *builder, struct place place, uint32_t node);

void builder_init(struct builder *builder);

void builder_free(struct builder *builder);
