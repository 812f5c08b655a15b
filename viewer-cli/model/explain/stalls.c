#include "viewer-cli/model/explain/stalls.h"

#include "viewer-cli/model/median.h"

#include <string.h>

#define USUAL_CALL_COST_NS (5 * MICROSECOND_NS)
/* Launches on a cold processor take up to this long, with nothing wrong. */
#define SLOW_LAUNCH_NS (200 * MICROSECOND_NS)
#define SLOW_CALL_NS (50 * MICROSECOND_NS)
/* An upload from pageable memory returns once its last piece is staged, this soon before the end.
 */
#define LAST_PIECE_NS (200 * MICROSECOND_NS)
#define START_UP_NS (50 * MILLISECOND_NS)

enum {
    LOOK_BACK_OPS = 64,
    DEEP_QUEUE_OPS = 900, /* one holds about a thousand */
};

/* How long each kind of overhead lasted within a stretch of a thread's time. */
struct overhead_times {
    int64_t ns[OVERHEAD_KIND_COUNT];
    int64_t queue_freed_ns;
};

struct classifier {
    struct model *model;
    uint32_t *thread_overhead; /* by thread: its first that may still matter */
    uint32_t *next_overhead;   /* by overhead: the next on its thread */
    size_t next_flush;
    bool *blocks_launches;      /* by process */
    int64_t *local_total_bytes; /* by context */
    uint32_t *last_ended;       /* by stream */
    int64_t *queued; /* by stream: the launches so far, less those up to the last that ended */
};

static struct overhead_times overheads_within(struct classifier *classifier, uint32_t thread,
                                              int64_t from_ns, int64_t to_ns)
{
    const struct trace_overhead *overheads = classifier->model->trace->overheads.items;
    uint32_t *first = &classifier->thread_overhead[thread];
    while (*first != NONE && overheads[*first].end_ns <= from_ns)
        *first = classifier->next_overhead[*first];
    struct overhead_times times = {0};
    for (uint32_t at = *first; at != NONE && overheads[at].start_ns < to_ns;
         at = classifier->next_overhead[at]) {
        const struct trace_overhead *overhead = &overheads[at];
        int64_t end_ns = min64(overhead->end_ns, to_ns);
        times.ns[overhead->kind] += max64(0, end_ns - max64(overhead->start_ns, from_ns));
        if (overhead->kind == OVERHEAD_QUEUE_FULL)
            times.queue_freed_ns = end_ns;
    }
    return times;
}

/* A flush on the tracer's own thread holds locks that a launch needs. */
static int64_t flushing_within(struct classifier *classifier, uint32_t call)
{
    const struct trace *trace = classifier->model->trace;
    const struct trace_call *row = &trace->calls.items[call];
    const struct trace_overhead *overheads = trace->overheads.items;
    size_t *first = &classifier->next_flush;
    while (*first < trace->overheads.count && (overheads[*first].kind != OVERHEAD_PROFILER_FLUSH ||
                                               overheads[*first].end_ns <= row->start_ns))
        ++*first;
    if (*first == trace->overheads.count ||
        overheads[*first].process != trace_process_of_call(trace, call))
        return 0;
    return min64(overheads[*first].end_ns, row->end_ns) -
           max64(overheads[*first].start_ns, row->start_ns);
}

/* The overhead that accounts for most of a stretch, if one does. */
static enum cause cause_of_overhead(const struct overhead_times *times, int64_t length_ns)
{
    const int64_t *ns = times->ns;
    int64_t tracing_ns =
        ns[OVERHEAD_PROFILER_FLUSH] + ns[OVERHEAD_PROFILER_BUFFER] + ns[OVERHEAD_PROFILER_SETUP];
    if (2 * tracing_ns > length_ns)
        return CAUSE_PROFILER;
    if (2 * (ns[OVERHEAD_FUNCTION_LOAD] + ns[OVERHEAD_MODULE_LOAD]) > length_ns)
        return CAUSE_LAZY_LOAD;
    return 2 * ns[OVERHEAD_COMPILER] > length_ns ? CAUSE_SLOW_CALL : CAUSE_NONE;
}

static void classify_outside(struct classifier *classifier, uint32_t call)
{
    struct model *model = classifier->model;
    const struct trace *trace = model->trace;
    uint32_t thread = trace_call_info_of(trace, call)->thread;
    int64_t outside_ns = model_time_outside(model, call);
    int64_t end_ns = trace->calls.items[call].start_ns;
    struct overhead_times times = overheads_within(classifier, thread, end_ns - outside_ns, end_ns);
    model->calls[call].loads_code = times.ns[OVERHEAD_FUNCTION_LOAD] > 0;

    enum cause cause =
        outside_ns > SLOW_CALL_NS ? cause_of_overhead(&times, outside_ns) : CAUSE_NONE;
    /* Dropped calls look just like time outside CUDA. */
    bool has_holes = trace->processes.items[trace_process_of_call(trace, call)].dropped_records;
    uint32_t before = model_call_before(model, call);
    model->calls[call].follows_pause =
        2 * model_paused_within(model, end_ns - outside_ns, end_ns) > outside_ns;
    if (model->calls[call].follows_pause)
        cause = CAUSE_PROFILER;
    else if (!cause && model->calls[call].is_captured && before != NONE)
        cause = CAUSE_SLOW_CALL;
    if (!cause && outside_ns >= HOST_WORK_NS)
        cause = has_holes ? CAUSE_UNEXPLAINED : CAUSE_HOST_BUSY;
    model->calls[call].outside_cause = (uint8_t)cause;
}

static void stall(struct call_facts *facts, enum cause cause, enum awaits awaits)
{
    facts->cause = (uint8_t)cause;
    facts->awaits = (uint8_t)awaits;
}

static uint32_t last_op_of(const struct model *model, uint32_t call)
{
    uint32_t op = model->calls[call].first_op;
    while (model->ops[op].next_of_call != NONE)
        op = model->ops[op].next_of_call;
    return op;
}

static bool issues_copy(const struct model *model, uint32_t call)
{
    enum role role = model_role(model, call);
    return (role == ROLE_COPY || role == ROLE_COPY_ASYNC) && model->calls[call].first_op != NONE &&
           trace_call_info_of(model->trace, call)->returned;
}

static void classify_copy(struct model *model, uint32_t call)
{
    const struct trace *trace = model->trace;
    const struct trace_call *row = &trace->calls.items[call];
    uint32_t op = last_op_of(model, call);
    const struct trace_op *copy = &trace->ops.items[op];
    const struct trace_shape *shape = trace_shape_of(trace, op);
    bool is_synchronous = model_role(model, call) == ROLE_COPY;
    bool stays_on_gpus = shape->direction == COPY_IN_DEVICE || shape->direction == COPY_PEER;
    if (stays_on_gpus || (!is_synchronous && !shape_is_pageable(shape)))
        return;

    bool is_inline = shape->direction == COPY_TO_DEVICE && copy->bytes <= INLINE_COPY_BYTES;
    bool saw_it_through =
        copy->start_ns <= row->end_ns + SKEW_NS && copy->end_ns <= row->end_ns + LAST_PIECE_NS;
    enum cause cause = is_synchronous ? CAUSE_BLOCKING_COPY : CAUSE_PAGEABLE_COPY;
    if (saw_it_through && (is_synchronous || !is_inline))
        stall(&model->calls[call], cause, AWAITS_OWN_OP);
    else if (!is_inline && row->end_ns - row->start_ns > model->call_cost_ns + TOLERANCE_NS)
        stall(&model->calls[call], cause, AWAITS_NOTHING);
}

static bool grows_local_memory(struct classifier *classifier, uint32_t op)
{
    const struct trace *trace = classifier->model->trace;
    int64_t *known = &classifier->local_total_bytes[trace_stream_of(trace, op)->context];
    int64_t before = *known;
    *known = trace_shape_of(trace, op)->local_total_bytes;
    return before && *known > before;
}

/* The operation whose end made room in the queue: the last in the stream to end before that. */
static uint32_t queue_freed_by(struct classifier *classifier, uint32_t op, int64_t freed_ns)
{
    const struct model *model = classifier->model;
    uint32_t stream = trace_lane_of(model->trace, op)->stream;
    uint32_t *last = &classifier->last_ended[stream];
    uint32_t next =
        *last == NONE ? model->streams[stream].first_op : model->ops[*last].next_in_stream;
    while (next != NONE && next != op &&
           model->trace->ops.items[next].end_ns <= freed_ns + SKEW_NS) {
        *last = next;
        classifier->queued[stream]--;
        next = model->ops[next].next_in_stream;
    }
    return *last;
}

/* Other tools may not record a full queue. It shows as slow launches far ahead of the GPU. */
static void infer_full_queue(struct classifier *classifier, uint32_t call)
{
    const struct trace *trace = classifier->model->trace;
    const struct trace_call *row = &trace->calls.items[call];
    struct call_facts *facts = &classifier->model->calls[call];
    uint32_t freed_by = queue_freed_by(classifier, facts->first_op, row->end_ns - SKEW_NS);
    if (classifier->queued[trace_lane_of(trace, facts->first_op)->stream] < DEEP_QUEUE_OPS ||
        freed_by == NONE || trace->ops.items[freed_by].end_ns < row->start_ns ||
        row->end_ns - row->start_ns <= TOLERANCE_NS)
        return;
    facts->blocker = freed_by;
    stall(facts, CAUSE_QUEUE_FULL, AWAITS_BLOCKER);
}

static void classify_issue(struct classifier *classifier, uint32_t call,
                           const struct overhead_times *times)
{
    struct model *model = classifier->model;
    const struct trace *trace = model->trace;
    const struct trace_call *row = &trace->calls.items[call];
    struct call_facts *facts = &model->calls[call];
    uint32_t op = facts->first_op;
    bool has_grown =
        trace_shape_of(trace, op)->kind == OP_KERNEL && grows_local_memory(classifier, op);
    classifier->queued[trace_lane_of(trace, op)->stream]++;

    if (classifier->blocks_launches[trace_process_of_call(trace, call)] &&
        trace->ops.items[last_op_of(model, call)].end_ns <= row->end_ns + SKEW_NS) {
        stall(facts, CAUSE_LAUNCH_BLOCKING, AWAITS_OWN_OP);
    } else if (has_grown && row->end_ns - row->start_ns > SLOW_LAUNCH_NS) {
        stall(facts, CAUSE_LOCAL_MEMORY, AWAITS_CONTEXT);
    } else if (times->ns[OVERHEAD_QUEUE_FULL]) {
        facts->blocker = queue_freed_by(classifier, op, times->queue_freed_ns);
        stall(facts, CAUSE_QUEUE_FULL, facts->blocker == NONE ? AWAITS_NOTHING : AWAITS_BLOCKER);
    } else if (trace->processes.items[trace_process_of_call(trace, call)].is_imported &&
               model_role(model, call) == ROLE_LAUNCH) {
        infer_full_queue(classifier, call);
    }
}

/* Libraries call cudaFree(0) to make the runtime load their code. Our own traces show the loading
 * itself, and others only a free that went on for long after the last work. */
static bool starts_up(const struct model *model, uint32_t call)
{
    const struct trace *trace = model->trace;
    const struct trace_call *row = &trace->calls.items[call];
    if (row->end_ns - row->start_ns < START_UP_NS ||
        strcmp(trace_call_info_of(trace, call)->name, "cudaFree") != 0)
        return false;
    for (size_t op = trace_first_op_from(trace, row->end_ns), seen = 0;
         op-- > 0 && seen < LOOK_BACK_OPS; seen++)
        if (trace->ops.items[op].end_ns > row->end_ns - START_UP_NS)
            return false;
    return true;
}

static void classify_by_role(struct model *model, uint32_t call, int64_t length_ns)
{
    const struct trace_call_info *info = trace_call_info_of(model->trace, call);
    struct call_facts *facts = &model->calls[call];
    bool polled_to_the_end = info->polled && info->result == 0;
    switch (model_role(model, call)) {
    case ROLE_SYNC_CONTEXT:
        stall(facts, CAUSE_HOST_SYNC, AWAITS_CONTEXT);
        break;
    case ROLE_SYNC_STREAM:
        stall(facts, CAUSE_HOST_SYNC, AWAITS_STREAM);
        break;
    case ROLE_SYNC_EVENT:
        stall(facts, CAUSE_HOST_SYNC, AWAITS_EVENT);
        break;
    case ROLE_QUERY_STREAM:
    case ROLE_QUERY_EVENT:
        if (info->polled)
            stall(facts, CAUSE_HOST_SYNC, info->takes_event ? AWAITS_EVENT : AWAITS_STREAM);
        if (!polled_to_the_end)
            facts->awaits = AWAITS_NOTHING;
        break;
    case ROLE_FREE: /* a quick one freed nothing, as cudaFree(0) does */
        if (length_ns > TOLERANCE_NS)
            stall(facts, starts_up(model, call) ? CAUSE_SLOW_CALL : CAUSE_ALLOCATION,
                  AWAITS_CONTEXT);
        break;
    case ROLE_ALLOCATE:
        if (length_ns > TOLERANCE_NS)
            stall(facts, CAUSE_ALLOCATION, AWAITS_NOTHING);
        break;
    case ROLE_CAPTURED:
        stall(facts, CAUSE_SLOW_CALL, AWAITS_NOTHING);
        break;
    case ROLE_BEGIN_CAPTURE:
    case ROLE_END_CAPTURE:
    case ROLE_OTHER:
        if (length_ns > SLOW_CALL_NS)
            stall(facts, CAUSE_SLOW_CALL, AWAITS_CONTEXT);
        break;
    default:
        break;
    }
}

static void classify_call(struct classifier *classifier, uint32_t call)
{
    struct model *model = classifier->model;
    const struct trace_call *row = &model->trace->calls.items[call];
    const struct trace_call_info *info = trace_call_info_of(model->trace, call);
    struct call_facts *facts = &model->calls[call];
    int64_t length_ns = row->end_ns - row->start_ns;
    struct overhead_times times =
        overheads_within(classifier, info->thread, row->start_ns, row->end_ns);
    facts->loads_code |= times.ns[OVERHEAD_FUNCTION_LOAD] > 0;
    if (!info->returned)
        return;

    if (facts->first_op != NONE)
        classify_issue(classifier, call, &times);
    else
        classify_by_role(model, call, length_ns);
    if (facts->cause || length_ns <= SLOW_CALL_NS)
        return;
    times.ns[OVERHEAD_PROFILER_FLUSH] =
        max64(times.ns[OVERHEAD_PROFILER_FLUSH], flushing_within(classifier, call));
    facts->cause = (uint8_t)cause_of_overhead(&times, length_ns);
    if (!facts->cause && length_ns > SLOW_LAUNCH_NS && times.ns[OVERHEAD_FUNCTION_LOAD])
        facts->cause = CAUSE_LAZY_LOAD;
    if (!facts->cause && length_ns >= HOST_WORK_NS)
        facts->cause = model_role(model, call) == ROLE_COPY ? CAUSE_BLOCKING_COPY : CAUSE_SLOW_CALL;
}

static int64_t usual_call_cost(const struct model *model)
{
    const struct trace *trace = model->trace;
    struct median costs = {0};
    for (uint32_t call = 0; call < trace->calls.count; call++) {
        int64_t length_ns = trace->calls.items[call].end_ns - trace->calls.items[call].start_ns;
        if (model_role(model, call) == ROLE_LAUNCH && length_ns <= SLOW_CALL_NS &&
            !model->calls[call].cause)
            median_add(&costs, length_ns);
    }
    return median_of(&costs, USUAL_CALL_COST_NS);
}

/* Other tools do not record the variable, but only it makes every launch outlast its kernel. */
static void infer_launch_blocking(const struct model *model, bool *blocks_launches)
{
    const struct trace *trace = model->trace;
    int64_t *outlasting = memory_zeroed(trace->processes.count, sizeof *outlasting);
    for (uint32_t op = 0; op < trace->ops.count; op++) {
        const struct trace_op *row = &trace->ops.items[op];
        int64_t *count = &outlasting[trace_stream_of(trace, op)->process];
        if (row->call == NONE || trace_shape_of(trace, op)->kind != OP_KERNEL || *count < 0)
            continue;
        bool outlasts = trace->calls.items[row->call].end_ns + SKEW_NS >= row->end_ns;
        *count = outlasts ? *count + (row->end_ns - row->start_ns > SLOW_CALL_NS) : -1;
    }
    for (size_t process = 0; process < trace->processes.count; process++)
        blocks_launches[process] |=
            trace->processes.items[process].is_imported && outlasting[process] > 2;
    free(outlasting);
}

void stalls_classify(struct model *model)
{
    const struct trace *trace = model->trace;
    struct classifier classifier = {
        .model = model,
        .thread_overhead = indices_of_none(trace->threads.count),
        .next_overhead = indices_of_none(trace->overheads.count),
        .blocks_launches = memory_zeroed(trace->processes.count, sizeof(bool)),
        .local_total_bytes = memory_zeroed(trace->contexts.count, sizeof(int64_t)),
        .last_ended = indices_of_none(trace->streams.count),
        .queued = memory_zeroed(trace->streams.count, sizeof(int64_t)),
    };
    for (uint32_t overhead = (uint32_t)trace->overheads.count; overhead-- > 0;) {
        uint32_t *first = &classifier.thread_overhead[trace->overheads.items[overhead].thread];
        classifier.next_overhead[overhead] = *first;
        *first = overhead;
    }
    array_each (setting, &trace->settings)
        if (strcmp(setting->name, "CUDA_LAUNCH_BLOCKING") == 0)
            classifier.blocks_launches[setting->process] = strtol(setting->value, NULL, 10) != 0;

    infer_launch_blocking(model, classifier.blocks_launches);
    for (uint32_t call = 0; call < trace->calls.count; call++) {
        classify_outside(&classifier, call);
        classify_call(&classifier, call);
    }
    model->call_cost_ns = usual_call_cost(model);
    for (uint32_t call = 0; call < trace->calls.count; call++)
        if (issues_copy(model, call) && model->calls[call].cause != CAUSE_QUEUE_FULL)
            classify_copy(model, call);
    free(classifier.thread_overhead);
    free(classifier.next_overhead);
    free(classifier.blocks_launches);
    free(classifier.local_total_bytes);
    free(classifier.last_ended);
    free(classifier.queued);
}
