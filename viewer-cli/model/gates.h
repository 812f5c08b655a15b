/* The gates that an operation passes before it starts. */
#pragma once

#include "viewer-cli/model/model.h"

struct gate {
    enum cause cause; /* CAUSE_NONE for no gate */
    int64_t opened_ns;
    uint32_t blocker; /* an operation, or NONE */
    uint32_t held_by; /* a call, or NONE */
    enum limiter limiter;
    bool is_inferred;
};

#define NO_GATE ((struct gate){CAUSE_NONE, NEVER_NS, NONE, NONE})

enum {
    ORDERING_GATE_COUNT = 5
};

/* Fills in the latest gate of each kind that comes from CUDA's ordering rules, in the order in
 * which ties resolve: stream, event, default stream, host function, code loading. */
void gates_of_orderings(const struct model *model, uint32_t op,
                        struct gate gates[ORDERING_GATE_COUNT]);
