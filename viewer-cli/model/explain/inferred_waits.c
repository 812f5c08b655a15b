#include "viewer-cli/model/explain/inferred_waits.h"

enum {
    LOOK_BACK_OPS = 64
};

struct inference {
    struct model *model;
    uint32_t *by_end;    /* the operations */
    uint32_t *open_wait; /* by operation: the latest wait before its call whose event is unknown */
    uint32_t *previous;  /* by stream: the latest operation that was looked at */
    bool *was_launched;  /* by name */
};

static int compare_ends(const void *left, const void *right, void *ops)
{
    uint32_t a = *(const uint32_t *)left;
    uint32_t b = *(const uint32_t *)right;
    int order = compare64(((const struct trace_op *)ops)[a].end_ns,
                          ((const struct trace_op *)ops)[b].end_ns);
    return order ? order : compare64(a, b);
}

/* The process's last operation to end by then, of those issued before `call` in another stream than
 * `not_in`; or NONE. */
static uint32_t last_ended(const struct inference *inference, int64_t by_ns, uint32_t call,
                           uint32_t not_in)
{
    const struct trace *trace = inference->model->trace;
    size_t past = 0;
    for (size_t end = trace->ops.count; past < end;) {
        size_t middle = past + (end - past) / 2;
        if (trace->ops.items[inference->by_end[middle]].end_ns <= by_ns)
            past = middle + 1;
        else
            end = middle;
    }
    for (size_t at = past; at-- > 0 && past - at <= LOOK_BACK_OPS;) {
        uint32_t op = inference->by_end[at];
        const struct trace_op *row = &trace->ops.items[op];
        bool is_earlier = row->call == NONE ? row->start_ns < trace->calls.items[call].start_ns
                                            : row->call < call;
        if (is_earlier && trace_lane_of(trace, op)->stream != not_in &&
            trace_stream_of(trace, op)->process == trace_process_of_call(trace, call))
            return op;
    }
    return NONE;
}

static void follow_calls(struct inference *inference)
{
    struct model *model = inference->model;
    const struct trace *trace = model->trace;
    struct map recorded = {0};
    uint32_t *stream_wait = indices_of_none(trace->streams.count);
    uint32_t *process_wait =
        indices_of_none(trace->processes.count); /* whose stream is unknown too */
    for (uint32_t call = 0; call < trace->calls.count; call++) {
        const struct trace_call_info *info = trace_call_info_of(trace, call);
        struct call_facts *facts = &model->calls[call];
        uint32_t process = trace_process_of_call(trace, call);
        enum role role = model_role(model, call);
        if (!trace->processes.items[process].is_imported)
            continue;
        if (role == ROLE_EVENT_RECORD && info->takes_event && info->stream != NONE)
            map_put(&recorded, trace_event_key(trace, call), call);
        bool knows_event =
            info->takes_event && map_get(&recorded, trace_event_key(trace, call)) != NONE;
        if (role == ROLE_EVENT_WAIT && !knows_event)
            *(info->stream == NONE ? &process_wait[process] : &stream_wait[info->stream]) = call;
        if ((facts->awaits == AWAITS_STREAM && info->stream == NONE) ||
            (facts->awaits == AWAITS_EVENT && !knows_event)) {
            facts->blocker =
                last_ended(inference, trace->calls.items[call].end_ns + TIE_NS, call, NONE);
            facts->awaits = AWAITS_BLOCKER;
        }
        for (uint32_t op = facts->first_op; op != NONE; op = model->ops[op].next_of_call) {
            uint32_t *own_wait = &stream_wait[trace_lane_of(trace, op)->stream];
            inference->open_wait[op] = *own_wait != NONE ? *own_wait : process_wait[process];
            *own_wait = NONE;
        }
    }
    map_free(&recorded);
    free(stream_wait);
    free(process_wait);
}

struct inference *inferred_waits_start(struct model *model)
{
    const struct trace *trace = model->trace;
    bool has_imports = false;
    array_each (process, &trace->processes)
        has_imports |= process->is_imported;
    if (!has_imports)
        return NULL;
    struct inference *inference = memory_zeroed(1, sizeof *inference);
    *inference = (struct inference){
        model, indices_of_none(trace->ops.count), indices_of_none(trace->ops.count),
        indices_of_none(trace->streams.count), memory_zeroed(trace->names.count, sizeof(bool))};
    for (uint32_t op = 0; op < trace->ops.count; op++)
        inference->by_end[op] = op;
    qsort_r(inference->by_end, trace->ops.count, sizeof *inference->by_end, compare_ends,
            trace->ops.items);
    follow_calls(inference);
    return inference;
}

static bool may_fence(const struct trace_stream *a, const struct trace_stream *b)
{
    return a->context == b->context && ((a->kind == STREAM_LEGACY && b->kind == STREAM_UNKNOWN) ||
                                        (a->kind == STREAM_UNKNOWN && b->kind == STREAM_LEGACY));
}

/* A kernel that fills the GPU holds others back all by itself. */
static bool left_room(const struct model *model, uint32_t before, uint32_t op)
{
    const struct footprint *footprint = model_footprint(model, before);
    return trace_shape_of(model->trace, op)->kind != OP_KERNEL || !footprint->wave_blocks ||
           room_for(&model->trace->devices.items[model_device_of(model, op)],
                    model_footprint(model, op),
                    &(struct resident){footprint, footprint_last_wave(footprint)}, 1)
               .blocks;
}

void inferred_waits_add(struct inference *inference, uint32_t op)
{
    struct model *model = inference->model;
    const struct trace *trace = model->trace;
    const struct trace_op *row = &trace->ops.items[op];
    uint32_t stream = trace_lane_of(trace, op)->stream;
    uint32_t ahead = inference->previous[stream];
    inference->previous[stream] = op;
    uint32_t name = trace_shape_of(trace, op)->name;
    bool is_first_launch = name != NONE && !inference->was_launched[name];
    if (is_first_launch)
        inference->was_launched[name] = true;
    if (row->call == NONE ||
        !trace->processes.items[trace_process_of_call(trace, row->call)].is_imported)
        return;
    uint32_t wait = inference->open_wait[op];
    bool is_own_wait = wait != NONE && trace_call_info_of(trace, wait)->stream != NONE;
    uint32_t before =
        last_ended(inference, row->start_ns + TIE_NS, is_own_wait ? wait : row->call, stream);
    if (before == NONE || before > op)
        return;
    const struct trace_call *call = &trace->calls.items[row->call];
    int64_t issued_ns =
        call->end_ns > row->start_ns ? call->start_ns + model->call_cost_ns : call->end_ns;
    int64_t ready_ns = max64(issued_ns, ahead == NONE ? NEVER_NS : trace->ops.items[ahead].end_ns);
    bool was_held = row->start_ns - ready_ns > TOLERANCE_NS &&
                    row->start_ns - trace->ops.items[before].end_ns <= TOLERANCE_NS;
    bool has_new_wait = wait != NONE && (ahead == NONE || trace->ops.items[ahead].call == NONE ||
                                         wait > trace->ops.items[ahead].call);
    if (is_own_wait || (was_held && has_new_wait))
        array_push(&model->dependencies, (struct dependency){before, wait, CAUSE_EVENT_WAIT, true});
    else if (was_held && may_fence(trace_stream_of(trace, before), trace_stream_of(trace, op)) &&
             left_room(model, before, op))
        array_push(&model->dependencies,
                   (struct dependency){before, NONE, CAUSE_DEFAULT_STREAM, true});
    else if (was_held && is_first_launch && model_footprint(model, op)->wave_blocks &&
             trace_shape_of(trace, before)->kind == OP_KERNEL && left_room(model, before, op))
        array_push(&model->dependencies, (struct dependency){before, NONE, CAUSE_LAZY_LOAD, true});
}

void inferred_waits_free(struct inference *inference)
{
    if (!inference)
        return;
    free(inference->by_end);
    free(inference->open_wait);
    free(inference->previous);
    free(inference->was_launched);
    free(inference);
}
