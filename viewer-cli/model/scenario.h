/* The changes that a replay makes. A zeroed scenario changes nothing. */
#pragma once

#include "viewer-cli/model/model.h"

struct scenario {
    uint32_t removed; /* a set of causes, each given its one fix */
    /* By operation: whose waits are fixed. NULL for all. */
    const bool *scope;
    /* The first operation in scope, and all host time before its start, stay as they were. */
    uint32_t first_op;
};

static inline bool scenario_covers(const struct scenario *scenario, enum cause cause, uint32_t op)
{
    return scenario && scenario->removed & CAUSE_BIT(cause) &&
           (!scenario->scope || (op != NONE && scenario->scope[op]));
}

static inline bool scenario_fixes_op(const struct scenario *scenario, enum cause cause, uint32_t op)
{
    return scenario_covers(scenario, cause, op) && op != scenario->first_op;
}

/* Whether the ordering that a call asks for is dropped, for the sake of the operation after it. */
static inline bool scenario_fixes_call(const struct scenario *scenario, const struct model *model,
                                       enum cause cause, uint32_t call)
{
    return scenario_fixes_op(scenario, cause, model->calls[call].next_op);
}

/* Whether host time that belongs to a call, and ends at `end_ns`, is cut. */
static inline bool scenario_shortens(const struct scenario *scenario, const struct model *model,
                                     enum cause cause, uint32_t call, int64_t end_ns)
{
    return scenario_covers(scenario, cause, model->calls[call].next_op) &&
           end_ns > model->trace->ops.items[scenario->first_op].start_ns;
}

/* Whether the call no longer stalls its thread. */
static inline bool scenario_unblocks(const struct scenario *scenario, const struct model *model,
                                     uint32_t call)
{
    return scenario_shortens(scenario, model, model->calls[call].cause, call,
                             model->trace->calls.items[call].end_ns);
}
