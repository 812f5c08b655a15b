/* The changes that a replay makes. A zeroed scenario changes nothing. */
#pragma once

#include "viewer-cli/model/model.h"

/* Some of a program's calls, and the operations that they issued. */
struct call_set {
    bool *calls, *ops;
};

static inline struct call_set call_set_create(const struct trace *trace)
{
    return (struct call_set){memory_zeroed(trace->calls.count, sizeof(bool)),
                             memory_zeroed(trace->ops.count, sizeof(bool))};
}

/* Asks for the call, or if that is NONE for the operation. A zeroed set is empty. */
static inline bool call_set_has(const struct call_set *set, uint32_t op, uint32_t call)
{
    return call == NONE ? set->ops && set->ops[op] : set->calls && set->calls[call];
}

static inline void call_set_free(struct call_set *set)
{
    free(set->calls);
    free(set->ops);
}

struct scenario {
    cause_set removed;            /* a set of causes, each given its one fix */
    cause_set removed_at_targets; /* the same, but only at `target_calls` */
    struct call_set target_calls;
    cause_set
        keep_uncertain_waits; /* the removed causes whose waits stay where their data is in doubt */
    /* Where the user says that the work shares no data, whatever the trace shows. */
    struct call_set independent;
    bool all_is_independent;
    bool drops_copies; /* those of `target_calls` take no time */
    bool drops_flags;  /* a flag that a blocking call fetched takes no time to copy */
    /* The first operation in scope, and all host time before its start, stay as they were. */
    uint32_t first_op;
    /* By operation: which are changed. NULL for all. */
    const bool *scope;

    /* Each of these keeps the recorded or usual value while it is zero. */
    uint32_t streams;               /* over which stream-order's fix deals a stream's loop */
    uint32_t connections;           /* channels for each context's kernels */
    const double *scales;           /* by op config: a factor on each kernel's duration */
    const int64_t *outside_cuts_ns; /* by call: how much of the host's work before it goes */
    const int32_t *priorities;      /* by stream */
    const struct contention *contention;
    double launching_drift; /* the share by which ordinary launching takes longer */
};

enum {
    FLAG_BYTES = 256 /* a download of up to this size is taken to steer the host; a choice */
};

/* Whether the cause is removed anywhere. */
static inline bool scenario_removes(const struct scenario *scenario, enum cause cause)
{
    return scenario && (scenario->removed | scenario->removed_at_targets) & CAUSE_BIT(cause);
}

/* `call` is the one that the fix would change; if NONE, that is the operation's own. */
static inline bool scenario_covers(const struct scenario *scenario, enum cause cause, uint32_t op,
                                   uint32_t call)
{
    if (!scenario_removes(scenario, cause) ||
        (scenario->scope && (op == NONE || !scenario->scope[op])))
        return false;
    return scenario->removed & CAUSE_BIT(cause) || call_set_has(&scenario->target_calls, op, call);
}

static inline bool scenario_overrules_any(const struct scenario *scenario)
{
    return scenario->all_is_independent || scenario->independent.ops;
}

static inline bool scenario_overrules(const struct scenario *scenario, uint32_t op, uint32_t call)
{
    return scenario->all_is_independent ||
           (call != NONE && call_set_has(&scenario->independent, op, call)) ||
           (op != NONE && call_set_has(&scenario->independent, op, NONE));
}

/* Whether an ordering stays for the data that it carries. It belongs to `call`, or if that is NONE
 * to `op`. */
static inline bool scenario_keeps(const struct scenario *scenario, const struct model *model,
                                  enum cause cause, uint32_t op, uint32_t call)
{
    return data_stays(model_data_of(model, op, call),
                      scenario->keep_uncertain_waits & CAUSE_BIT(cause)) &&
           cause_has(cause, CAUSE_ORDERS) && !scenario_overrules(scenario, op, call);
}

/* Whether a replay must order a conflict's operations, wherever it puts them. */
static inline bool scenario_keeps_conflict(const struct scenario *scenario,
                                           const struct conflict *conflict)
{
    return !conflict->doubt && !scenario_overrules(scenario, conflict->after, conflict->carrier);
}

static inline bool scenario_fixes_op(const struct scenario *scenario, enum cause cause, uint32_t op)
{
    return scenario_covers(scenario, cause, op, NONE) && op != scenario->first_op;
}

/* Whether the ordering that a call asks for is dropped, for the sake of the operation after it. */
static inline bool scenario_fixes_call(const struct scenario *scenario, const struct model *model,
                                       enum cause cause, uint32_t call)
{
    uint32_t op = model->calls[call].next_op;
    return scenario_covers(scenario, cause, op, call) && op != scenario->first_op &&
           !scenario_keeps(scenario, model, cause, op, call);
}

/* Whether host time that belongs to a call, and ends at `end_ns`, is cut. */
static inline bool scenario_shortens(const struct scenario *scenario, const struct model *model,
                                     enum cause cause, uint32_t call, int64_t end_ns)
{
    return scenario_covers(scenario, cause, model->calls[call].next_op, call) &&
           end_ns > model->trace->ops.items[scenario->first_op].start_ns &&
           !scenario_keeps(scenario, model, cause, model->calls[call].next_op, call);
}

/* Whether the call no longer holds its thread. */
static inline bool scenario_unblocks(const struct scenario *scenario, const struct model *model,
                                     uint32_t call)
{
    const struct call_facts *facts = &model->calls[call];
    int64_t end_ns = model->trace->calls.items[call].end_ns;
    return scenario_shortens(scenario, model, facts->cause, call, end_ns) ||
           (facts->ends_download &&
            scenario_shortens(scenario, model, CAUSE_PAGEABLE_COPY, facts->previous,
                              model->trace->calls.items[facts->previous].end_ns));
}

/* Whether the operation is a pageable copy that the changed program makes from pinned memory. */
static inline bool scenario_pins(const struct scenario *scenario, const struct model *model,
                                 uint32_t op)
{
    uint32_t call = model->trace->ops.items[op].call;
    return op_config_is_pageable(trace_op_config_of(model->trace, op)) && call != NONE &&
           model->calls[call].cause != CAUSE_LAUNCH_BLOCKING &&
           scenario_unblocks(scenario, model, call);
}

/* Whether the operation is a small download whose call no longer waits for it. */
static inline bool scenario_frees_flag(const struct scenario *scenario, const struct model *model,
                                       uint32_t op)
{
    const struct trace_op *row = &model->trace->ops.items[op];
    return trace_op_config_of(model->trace, op)->direction == COPY_TO_HOST &&
           row->bytes <= FLAG_BYTES && row->call != NONE &&
           scenario_unblocks(scenario, model, row->call);
}
