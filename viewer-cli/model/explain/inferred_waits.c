#include "viewer-cli/model/explain/inferred_waits.h"

#include "base/sort.h"
#include "viewer-cli/model/resources.h"

/* A stream's wait whose end the calls do not settle. */
struct open_wait {
    uint32_t call; /* NONE for no wait */
    enum doubt {
        DOUBT_NONE,
        /* It probably held nothing more than the calls show: its event was never recorded here, or
         * a stream did write its value. It explains a late start only if nothing else does. */
        DOUBT_SLIGHT,
        /* The work that ended just before a late start is taken to have ended the wait. */
        DOUBT_TIMING,
        /* It waits for an event of which the tool says nothing, and so for the latest work before
         * it. */
        DOUBT_NO_EVENT,
    } doubt;
};

struct op_end {
    int64_t ns;
    uint32_t op;
};

struct inference {
    struct model *model;
    struct op_end *by_end;        /* NULL until needed */
    struct open_wait *open_waits; /* by operation: the latest before its call */
    uint32_t *previous;           /* by stream: the latest operation that was looked at */
    bool *shows_loads;            /* by process: its tool records the loading of code */
};

static int compare_ends(const void *left, const void *right)
{
    const struct op_end *a = left;
    const struct op_end *b = right;
    return a->ns != b->ns ? compare64(a->ns, b->ns) : compare64(a->op, b->op);
}

static void sort_by_end(struct inference *inference)
{
    const struct trace *trace = inference->model->trace;
    inference->by_end = memory_resize(NULL, trace->ops.count, sizeof *inference->by_end);
    for (uint32_t op = 0; op < trace->ops.count; op++)
        inference->by_end[op] = (struct op_end){.ns = trace->ops.items[op].end_ns, .op = op};
    sort_nearly_sorted(inference->by_end, trace->ops.count, sizeof *inference->by_end,
                       compare_ends);
}

/* The process's last operation to end by then, of those issued before `call` in another stream than
 * `not_in`; or NONE. */
static uint32_t last_ended(struct inference *inference, int64_t by_ns, uint32_t call,
                           uint32_t not_in)
{
    const struct trace *trace = inference->model->trace;
    if (!inference->by_end)
        sort_by_end(inference);
    size_t past = FIRST_NOT(i, trace->ops.count, inference->by_end[i].ns <= by_ns);
    for (size_t at = past; at-- > 0 && past - at <= LOOK_BACK_OPS;) {
        uint32_t op = inference->by_end[at].op;
        const struct trace_op *row = &trace->ops.items[op];
        bool is_earlier = row->call == NONE ? row->start_ns < trace->calls.items[call].start_ns
                                            : row->call < call;
        if (is_earlier && trace_placement_of(trace, op)->stream != not_in &&
            trace_stream_of(trace, op)->process == trace_process_of_call(trace, call))
            return op;
    }
    return NONE;
}

/* `signal` is the latest call that recorded its event or wrote its value, or NONE. */
static enum doubt doubt_about(const struct model *model, uint32_t call, uint32_t signal)
{
    const struct trace *trace = model->trace;
    const struct trace_call_info *info = trace_call_info_of(trace, call);
    bool is_imported = trace->processes.items[trace_process_of_call(trace, call)].is_imported;
    switch (model_role(model, call)) {
    case ROLE_EVENT_WAIT:
        if (info->stream == NONE ||
            (signal != NONE && model_role(model, signal) == ROLE_LAUNCH_EVENT))
            return DOUBT_TIMING;
        if (signal != NONE)
            return DOUBT_NONE;
        return is_imported ? DOUBT_NO_EVENT : DOUBT_SLIGHT;
    case ROLE_CONTEXT_WAIT:
        return signal == NONE ? DOUBT_TIMING : DOUBT_NONE;
    case ROLE_VALUE_WAIT:
        return signal == NONE ? DOUBT_TIMING : DOUBT_SLIGHT;
    case ROLE_VALUE_BATCH:
        return is_imported ? DOUBT_TIMING : DOUBT_NONE;
    default:
        return DOUBT_NONE;
    }
}

static bool signals(const struct model *model, uint32_t call)
{
    const struct trace_call_info *info = trace_call_info_of(model->trace, call);
    enum role role = model_role(model, call);
    return info->takes_event &&
           (role == ROLE_CONTEXT_RECORD ||
            (info->stream != NONE &&
             (role == ROLE_EVENT_RECORD || role == ROLE_LAUNCH_EVENT || role == ROLE_VALUE_WRITE)));
}

static void infer_sync_target(struct inference *inference, uint32_t call, uint32_t signal)
{
    const struct trace *trace = inference->model->trace;
    struct call_facts *facts = &inference->model->calls[call];
    bool is_imported = trace->processes.items[trace_process_of_call(trace, call)].is_imported;
    if ((facts->awaits == AWAITS_STREAM && trace_call_info_of(trace, call)->stream == NONE) ||
        (facts->awaits == AWAITS_EVENT && signal == NONE && is_imported)) {
        facts->blocker =
            last_ended(inference, trace->calls.items[call].end_ns + TIE_NS, call, NONE);
        facts->awaits = AWAITS_BLOCKER;
    }
}

static struct open_wait *no_waits(size_t count)
{
    struct open_wait *waits = memory_zeroed(count, sizeof *waits);
    for (size_t i = 0; i < count; i++)
        waits[i].call = NONE;
    return waits;
}

static void follow_calls(struct inference *inference)
{
    const struct model *model = inference->model;
    const struct trace *trace = model->trace;
    struct map latest_signals = {0};
    struct open_wait *of_stream = no_waits(trace->streams.count);
    struct open_wait *of_process = no_waits(trace->processes.count); /* whose stream is unknown */
    for (uint32_t call = 0; call < trace->calls.count; call++) {
        const struct trace_call_info *info = trace_call_info_of(trace, call);
        uint32_t process = trace_process_of_call(trace, call);
        if (signals(model, call))
            map_put(&latest_signals, trace_event_key(trace, call), call);
        uint32_t signal =
            info->takes_event ? map_get(&latest_signals, trace_event_key(trace, call)) : NONE;
        struct open_wait wait = {call, doubt_about(model, call, signal)};
        struct open_wait *slot =
            info->stream == NONE ? &of_process[process] : &of_stream[info->stream];
        if (wait.doubt && wait.doubt >= slot->doubt)
            *slot = wait;
        infer_sync_target(inference, call, signal);
        for (uint32_t op = model->calls[call].first_op; op != NONE;
             op = model->ops[op].next_of_call) {
            struct open_wait *own = &of_stream[trace_placement_of(trace, op)->stream];
            inference->open_waits[op] = own->doubt ? *own : of_process[process];
            *own = (struct open_wait){.call = NONE};
        }
    }
    map_free(&latest_signals);
    free(of_stream);
    free(of_process);
}

static bool may_have_open_waits(const struct model *model)
{
    const struct trace *trace = model->trace;
    array_each (process, &trace->processes)
        if (process->is_imported)
            return true;
    for (size_t info = 0; info < trace->call_infos.count; info++) {
        enum role role = model->roles[info];
        if (role == ROLE_EVENT_WAIT || role == ROLE_CONTEXT_WAIT || role == ROLE_VALUE_WAIT ||
            (role == ROLE_SYNC_STREAM && trace->call_infos.items[info].stream == NONE))
            return true;
    }
    return false;
}

struct inference *inferred_waits_start(struct model *model)
{
    const struct trace *trace = model->trace;
    if (!may_have_open_waits(model))
        return NULL;
    struct inference *inference = memory_zeroed(1, sizeof *inference);
    *inference =
        (struct inference){.model = model,
                           .by_end = NULL,
                           .open_waits = no_waits(trace->ops.count),
                           .previous = indices_of_none(trace->streams.count),
                           .shows_loads = memory_zeroed(trace->processes.count, sizeof(bool))};
    array_each (overhead, &trace->overheads)
        inference->shows_loads[overhead->process] |= overhead->kind == OVERHEAD_FUNCTION_LOAD;
    follow_calls(inference);
    return inference;
}

static bool may_fence(const struct trace_stream *a, const struct trace_stream *b)
{
    return a->context == b->context && ((a->kind == STREAM_LEGACY && b->kind == STREAM_UNKNOWN) ||
                                        (a->kind == STREAM_UNKNOWN && b->kind == STREAM_LEGACY));
}

/* A kernel that fills the GPU, or that set its SMs to too little shared memory, holds others back
 * all by itself. */
static bool left_room(const struct model *model, uint32_t before, uint32_t op)
{
    const struct trace_device *device = resources_limits_of(model, op);
    struct footprint footprint = *model_footprint(model, before);
    if (trace_op_config_of(model->trace, op)->kind != OP_KERNEL || !footprint.wave_blocks)
        return true;
    if (!footprint.shared_config_bytes)
        footprint.shared_config_bytes = footprint_likely_config(device, &footprint);
    return room_for(device, model_footprint(model, op),
                    &(struct resident){&footprint, footprint_last_wave(&footprint)}, 1)
        .blocks;
}

/* What an imported trace leaves out may have held `op` until `before` ended. */
static enum cause unrecorded_ordering(const struct inference *inference, uint32_t before,
                                      uint32_t op)
{
    const struct model *model = inference->model;
    const struct trace *trace = model->trace;
    const struct trace_stream *stream = trace_stream_of(trace, op);
    if (!trace_process_of(trace, op)->is_imported || !left_room(model, before, op))
        return CAUSE_NONE;
    if (may_fence(trace_stream_of(trace, before), stream))
        return CAUSE_DEFAULT_STREAM;
    return model->calls[trace->ops.items[op].call].is_first_launch &&
                   !inference->shows_loads[stream->process] &&
                   model_footprint(model, op)->wave_blocks &&
                   trace_op_config_of(trace, before)->kind == OP_KERNEL
               ? CAUSE_LAZY_LOAD
               : CAUSE_NONE;
}

static bool started_late(const struct model *model, uint32_t op, uint32_t ahead)
{
    const struct trace_op *ops = model->trace->ops.items;
    const struct trace_call *call = &model->trace->calls.items[ops[op].call];
    int64_t issued_ns =
        call->end_ns > ops[op].start_ns ? call->start_ns + model->call_cost_ns : call->end_ns;
    return ops[op].start_ns - max64(issued_ns, ahead == NONE ? NEVER_NS : ops[ahead].end_ns) >
           TOLERANCE_NS;
}

static enum cause cause_of_wait(const struct model *model, uint32_t call)
{
    enum role role = model_role(model, call);
    return role == ROLE_VALUE_WAIT || role == ROLE_VALUE_BATCH ? CAUSE_VALUE_WAIT
                                                               : CAUSE_EVENT_WAIT;
}

void inferred_waits_add(struct inference *inference, uint32_t op)
{
    struct model *model = inference->model;
    const struct trace *trace = model->trace;
    const struct trace_op *ops = trace->ops.items;
    uint32_t stream = trace_placement_of(trace, op)->stream;
    uint32_t ahead = inference->previous[stream];
    inference->previous[stream] = op;
    struct open_wait wait = inference->open_waits[op];
    if (wait.doubt && ahead != NONE && ops[ahead].call != NONE && wait.call < ops[ahead].call &&
        trace_call_info_of(trace, wait.call)->stream == NONE)
        wait = (struct open_wait){.call = NONE};
    if (ops[op].call == NONE || (!wait.doubt && !trace_process_of(trace, op)->is_imported))
        return;
    bool is_late = started_late(model, op, ahead);
    if (!is_late && wait.doubt != DOUBT_NO_EVENT)
        return;

    uint32_t before = last_ended(inference, ops[op].start_ns + TIE_NS,
                                 wait.doubt == DOUBT_NO_EVENT ? wait.call : ops[op].call, stream);
    before = before < op ? before : NONE;
    bool was_held =
        is_late && before != NONE && ops[op].start_ns - ops[before].end_ns <= TOLERANCE_NS;
    struct dependency dependency = {
        .before = NONE,
        .call = wait.call,
        .cause = (uint8_t)(wait.doubt ? cause_of_wait(model, wait.call) : CAUSE_NONE),
        .is_inferred = true};
    if (wait.doubt == DOUBT_NO_EVENT || (was_held && wait.doubt == DOUBT_TIMING))
        dependency.before = before;
    else if (was_held && unrecorded_ordering(inference, before, op))
        dependency =
            (struct dependency){.before = before,
                                .call = NONE,
                                .cause = (uint8_t)unrecorded_ordering(inference, before, op),
                                .is_inferred = true};
    else if (wait.doubt && trace_call_info_of(trace, wait.call)->stream == NONE)
        return; /* the wait may have been any stream's */
    if (dependency.cause)
        array_push(&model->dependencies, dependency);
}

void inferred_waits_free(struct inference *inference)
{
    if (!inference)
        return;
    free(inference->by_end);
    free(inference->open_waits);
    free(inference->previous);
    free(inference->shows_loads);
    free(inference);
}
