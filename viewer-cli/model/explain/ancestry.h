/* Searches the recorded DAG backwards for an operation, along the orderings that a program asks
 * for. Hardware queues and the loading of code order nothing that a program may rely on. */
#pragma once

#include "viewer-cli/model/model.h"

enum {
    MOST_VISITS = 256 /* bounds the cost of a search */
};

struct visit {
    uint32_t node;
    uint32_t from;    /* the visit that it was reached from, or NONE */
    enum cause cause; /* of the edge between the two */
};

struct ancestry {
    const struct model *model;
    uint32_t *search_of; /* by node: the latest search that visited it */
    uint32_t searches;
    bool gave_up; /* in the latest search */
    uint32_t visit_count;
    struct visit visits[MOST_VISITS];
};

/* Returns the visit at `op`, or at a later operation of its stream, that `node` comes after; or
 * NONE. `node` may be NONE. So may `op`, to visit all that is near. */
uint32_t ancestry_find(struct ancestry *ancestry, uint32_t node, uint32_t op);

/* Whether the call waits for the GPU, or learns that some work has ended. */
bool ancestry_is_host_wait(const struct model *model, uint32_t call);

/* Whether that is what the call is for. Others wait only as a side effect, which their own fixes
 * take away. */
bool ancestry_is_deliberate_wait(const struct model *model, uint32_t call);

/* Whether such a call could only return after `op`. Sets `found` as ancestry_find does, or to NONE
 * if that needs no search. */
bool ancestry_covers(struct ancestry *ancestry, uint32_t call, uint32_t op, uint32_t *found);
