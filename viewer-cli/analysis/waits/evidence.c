#include "viewer-cli/analysis/waits/evidence.h"

#include "viewer-cli/analysis/measure/selection.h"
#include "viewer-cli/model/explain/gates.h"
#include "viewer-cli/model/frames.h"
#include "viewer-cli/model/samples.h"

#include <string.h>

struct wait wait_of(const struct model *model, uint32_t op)
{
    const struct op_facts *facts = &model->ops[op];
    return (struct wait){.cause = facts->cause,
                         .op = op,
                         .blocker = facts->blocker,
                         .held_by = facts->held_by,
                         .held_outside = facts->held_outside,
                         .is_inferred = facts->is_inferred,
                         .limiter = facts->limiter,
                         .waited_ns = facts->waited_ns,
                         .lacking = facts->lacking};
}

struct wait wait_of_delay(const struct kernel_delay *delay)
{
    return (struct wait){.cause = delay->cause,
                         .op = delay->op,
                         .blocker = delay->other,
                         .held_by = NONE,
                         .is_inferred = delay->is_inferred,
                         .waited_ns = delay->ns,
                         .needs_second_wave = delay->needs_second_wave,
                         .flaw = delay->flaw};
}

const struct trace_sample *sample_before_call(const struct model *model, uint32_t call)
{
    const struct trace_sample *samples = model->trace->samples.items;
    const struct sleep *sleep = model_sleep_before(model, call);
    if (sleep)
        return &samples[sleep->sample];
    if (model->calls[call].outside_cause != CAUSE_RECOMPILES)
        return NULL;
    /* The last samples may be of the code that was built, and a deep stack may lack the program's
     * own frames. */
    struct sample_run run = samples_before(model, call);
    for (ptrdiff_t i = (run.end - run.first + 1) / 2; i-- > 0;)
        if (frames_own(model->trace, samples[run.first[i]].frame) != NONE)
            return &samples[run.first[i]];
    return NULL;
}

struct trace_place wait_stack(const struct model *model, const struct wait *wait)
{
    uint32_t call = wait->held_by;
    const struct trace_sample *sample = wait->held_outside && !wait_is_before_site(model, wait)
                                            ? sample_before_call(model, call)
                                            : NULL;
    if (sample)
        return (struct trace_place){.site = sample->site, .frame = sample->frame};
    if (call == NONE && cause_has(wait->cause, CAUSE_AT_OWN_CALL))
        return trace_place_of(model->trace, wait->op);
    return trace_place_of_call(model->trace, call);
}

struct wait_place wait_place_of(const struct model *model, const struct wait *wait)
{
    bool is_before = wait_is_before_site(model, wait);
    uint32_t earlier = is_before ? model_call_before(model, wait->held_by) : NONE;
    return (struct wait_place){.site = wait_site(model, wait),
                               .after = trace_place_of_call(model->trace, earlier).site,
                               .is_before = is_before};
}

const struct conflict *wait_conflict(const struct model *model, const struct wait *wait)
{
    if (wait->cause != CAUSE_STREAM_ORDER) {
        uint32_t index = map_get(&model->carried, carried_key(wait->op, wait->held_by));
        return index == NONE || !cause_has(wait->cause, CAUSE_ORDERS)
                   ? NULL
                   : &model->conflicts.items[index];
    }
    const struct conflict *conflict = model_next_conflict(model, wait->op, NULL);
    while (conflict && (conflict->doubt || conflict->before != wait->blocker))
        conflict = model_next_conflict(model, wait->op, conflict);
    return conflict;
}

enum data wait_data(const struct model *model, const struct wait *wait)
{
    if (!cause_has(wait->cause, CAUSE_ORDERS))
        return DATA_NONE;
    if (wait_sleep(model, wait))
        return DATA_READ_BACK;
    if (wait->cause != CAUSE_STREAM_ORDER)
        return model_data_of(model, wait->op, wait->held_by);
    if (wait_conflict(model, wait))
        return DATA_KEPT;
    /* At the edge of a window, only its call would tell what an operation names. */
    const struct trace_op *ops = model->trace->ops.items;
    if (ops[wait->op].call == NONE || (wait->blocker != NONE && ops[wait->blocker].call == NONE))
        return DATA_UNKNOWN;
    return model->streams[trace_placement_of(model->trace, wait->op)->stream].hides_data
               ? DATA_UNKNOWN
               : DATA_NONE;
}

/* How well a wait shows its cause: where the host held it, by the length of the call or of the time
 * outside CUDA. */
static int64_t weight_of(const struct model *model, const struct wait *wait)
{
    if (wait->held_by == NONE || !cause_has(wait->cause, CAUSE_ON_HOST) ||
        cause_info(wait->cause)->tie_rank)
        return wait->waited_ns;
    const struct trace_call *call = &model->trace->calls.items[wait->held_by];
    int64_t held_ns = wait->held_outside ? model_time_outside(model, wait->held_by)
                                         : call->end_ns - call->start_ns;
    return min64(held_ns, wait->waited_ns);
}

static void count_holding_call(const struct trace *trace, struct evidence *evidence, uint32_t call,
                               int64_t count)
{
    if (evidence->holding_calls) {
        const struct trace_call_info *last = trace_call_info_of(trace, evidence->last_holding_call);
        const struct trace_call_info *own = trace_call_info_of(trace, call);
        evidence->has_several_places |= last->site != own->site || last->name != own->name;
        if (call <= evidence->last_holding_call)
            return;
    }
    evidence->holding_calls += count;
    evidence->last_holding_call = call;
}

void evidence_add(const struct model *model, struct evidence *evidence, struct wait wait)
{
    if (trace_weight_of(model->trace, wait.op) == 0)
        return;
    int64_t count = max64(trace_weigh(model->trace, wait.op, 1), !evidence_count(evidence));
    if (wait.held_by != NONE)
        count_holding_call(model->trace, evidence, wait.held_by, count);
    if (!evidence_count(evidence) || weight_of(model, &wait) > weight_of(model, &evidence->example))
        evidence->example = wait;
    enum data data = wait_data(model, &wait);
    if (data > evidence->data) {
        evidence->data = data;
        evidence->data_example = wait;
    }
    evidence->ops[trace_op_config_of(model->trace, wait.op)->kind] += count;
    int64_t waited_ns = trace_weigh(model->trace, wait.op, wait.waited_ns);
    evidence->waited_ns += waited_ns;
    evidence->running_ns +=
        trace_weigh(model->trace, wait.op, trace_length_of(model->trace, wait.op));
    evidence->in_graphs_ns += trace_placement_of(model->trace, wait.op)->in_graph ? waited_ns : 0;
}

/* A sampled trace lacks most of the work, and the edges of a sample lack their neighbours. */
static bool is_no_evidence(const struct trace *trace, uint32_t op)
{
    return trace_process_of(trace, op)->is_sampled || trace_weight_of(trace, op) == 0;
}

/* NCCL keeps its own kernels apart on purpose: side by side, they could deadlock. */
static bool orders_collectives(const struct model *model, uint32_t op)
{
    const bool *is_collective = model->is_collective;
    const struct trace_op *ops = model->trace->ops.items;
    const struct op_facts *facts = &model->ops[op];
    return facts->cause == CAUSE_EVENT_WAIT && facts->blocker != NONE &&
           is_collective[ops[op].op_config] && is_collective[ops[facts->blocker].op_config];
}

/* There is no telling whether a graph that was timed as a whole left room beside it. */
static bool follows_whole_graph(const struct model *model, uint32_t op)
{
    const struct op_facts *facts = &model->ops[op];
    return facts->cause == CAUSE_STREAM_ORDER && facts->blocker != NONE &&
           (trace_is_whole_graph(model->trace, op) ||
            trace_is_whole_graph(model->trace, facts->blocker));
}

void evidence_visit(const struct model *model, const bool *scope,
                    void (*visit)(const struct model *model, void *context, struct wait wait),
                    void *context)
{
    const struct trace *trace = model->trace;
    uint32_t first = selection_first(model, scope);
    for (uint32_t op = first + 1; first != NONE && op < trace->ops.count; op++) {
        const struct op_facts *facts = &model->ops[op];
        if (!scope[op] || model_follows_pause(model, op) || is_no_evidence(trace, op))
            continue;
        if (facts->cause && facts->is_evidence && !orders_collectives(model, op) &&
            !follows_whole_graph(model, op))
            visit(model, context, wait_of(model, op));
        int64_t delay_ns = trace->ops.items[op].start_ns - facts->gpu_ready_ns;
        if (facts->follows_ordering && facts->ends_idle && facts->blocker != NONE &&
            delay_ns <= TOLERANCE_NS)
            visit(model, context,
                  (struct wait){.cause = CAUSE_DISPATCH,
                                .op = op,
                                .blocker = facts->blocker,
                                .held_by = NONE,
                                .waited_ns = delay_ns});
    }
    array_each (delay, &model->kernel_delays)
        if (scope[delay->op] && cause_has(delay->cause, CAUSE_IN_KERNEL) &&
            !is_no_evidence(trace, delay->op))
            visit(model, context, wait_of_delay(delay));
    array_each (side, &model->side_causes) {
        uint32_t blocker = side->held_outside ? NONE : model->calls[side->held_by].blocker;
        if (scope[side->op] && side->op != first &&
            (!model_follows_pause(model, side->op) ||
             model->ops[side->op].cause == CAUSE_NO_WORK) &&
            !is_no_evidence(trace, side->op))
            visit(model, context,
                  (struct wait){.cause = side->cause,
                                .op = side->op,
                                .blocker = blocker,
                                .held_by = side->held_by,
                                .held_outside = side->held_outside,
                                .is_inferred = side->cause == CAUSE_UNEXPLAINED ||
                                               (!side->held_outside &&
                                                model->calls[side->held_by].is_inferred),
                                .waited_ns = side->waited_ns});
    }
}

struct gatherer {
    struct evidence *by_cause;
    cause_set keep_uncertain_waits;
};

static void add_by_cause(const struct model *model, void *context, struct wait wait)
{
    const struct gatherer *gatherer = context;
    if (wait_is_removable(model, &wait, gatherer->keep_uncertain_waits))
        evidence_add(model, &gatherer->by_cause[wait.cause], wait);
}

void evidence_gather(const struct model *model, const bool *scope, cause_set keep_uncertain_waits,
                     struct evidence evidence[CAUSE_COUNT])
{
    memset(evidence, 0, CAUSE_COUNT * sizeof *evidence);
    evidence_visit(model, scope, add_by_cause, &(struct gatherer){evidence, keep_uncertain_waits});
}

struct evidence evidence_of_masked(const struct model *model, const bool *scope, enum cause cause)
{
    const struct trace *trace = model->trace;
    struct evidence evidence = {0};
    for (uint32_t op = 0; op < trace->ops.count; op++) {
        if (!scope[op])
            continue;
        struct gate gates[ORDERING_GATE_COUNT];
        gates_of_orderings(model, op, gates);
        for (int kind = 0; kind < ORDERING_GATE_COUNT; kind++) {
            struct wait wait = {.cause = cause,
                                .op = op,
                                .blocker = gates[kind].blocker,
                                .held_by = gates[kind].held_by,
                                .is_inferred = true};
            if (gates[kind].cause == cause && wait_is_removable(model, &wait, 0) &&
                trace_placement_of(trace, wait.blocker)->stream !=
                    trace_placement_of(trace, op)->stream)
                evidence_add(model, &evidence, wait);
        }
    }
    return evidence;
}
