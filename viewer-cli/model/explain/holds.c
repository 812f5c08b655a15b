#include "viewer-cli/model/explain/holds.h"

#include "viewer-cli/model/blame.h"
#include "viewer-cli/model/explain/overheads.h"
#include "viewer-cli/model/median.h"

#include <string.h>

/* For a trace with no launch to measure. A traced bare launch takes 5.2 us, by bench/tracing.py on
 * an H200. */
#define USUAL_CALL_COST_NS (5 * MICROSECOND_NS)
/* 99% of the launches in tests/recordings and in the public traces are quicker. */
#define SLOW_CALL_NS (50 * MICROSECOND_NS)
/* An upload from pageable memory returns once its last piece is staged, this soon before the end.
 * That holds for 394 of the 395 in those traces.
 */
#define LAST_PIECE_NS (200 * MICROSECOND_NS)
/* Growing local memory took 0.8 and 1.2 ms after the drain, for samples/local-memory.cu on an H200.
 */
#define REALLOCATION_NS (3 * MILLISECOND_NS)
/* A choice. It sets apart the cudaFree calls that start libraries in two of PyTorch's public
 * traces. */
#define START_UP_NS (50 * MILLISECOND_NS)

enum {
    DEEP_QUEUE_OPS = 900, /* one holds 1,022 in samples/queue-full.cu on an H200 */
};

struct classifier {
    struct model *model;
    struct overheads overheads;
    bool *was_launched;         /* by name */
    bool *blocks_launches;      /* by process */
    int64_t *local_total_bytes; /* by context */
    uint32_t *last_ended;       /* by stream */
    int64_t *queued; /* by stream: the launches so far, less those up to the last that ended */
};

/* Under capture, all the time between calls goes into the graph. Between updates, only what is too
 * short to be other work does. */
static bool builds_graph(const struct model *model, uint32_t before, uint32_t call)
{
    return model->calls[call].is_captured || (model_role(model, before) == ROLE_GRAPH_EDIT &&
                                              model_role(model, call) == ROLE_GRAPH_EDIT &&
                                              model_time_outside(model, call) < HOST_WORK_NS);
}

static void classify_outside(struct classifier *classifier, uint32_t call)
{
    struct model *model = classifier->model;
    const struct trace *trace = model->trace;
    uint32_t thread = trace_call_info_of(trace, call)->thread;
    int64_t outside_ns = model_time_outside(model, call);
    int64_t end_ns = trace->calls.items[call].start_ns;
    struct overhead_times times =
        overheads_of_thread(&classifier->overheads, thread, end_ns - outside_ns, end_ns);
    model->calls[call].loads_code = times.ns[OVERHEAD_FUNCTION_LOAD] > 0;

    enum cause cause = outside_ns > SLOW_CALL_NS ? overheads_cause(&times, outside_ns) : CAUSE_NONE;
    /* Dropped calls look just like time outside CUDA. */
    bool has_holes = trace->processes.items[trace_process_of_call(trace, call)].dropped_records;
    uint32_t before = model_call_before(model, call);
    model->calls[call].follows_pause =
        2 * pauses_within(&model->pauses, trace_process_of_call(trace, call), end_ns - outside_ns,
                          end_ns) >
        outside_ns;
    if (model->calls[call].follows_pause)
        cause = CAUSE_PROFILER;
    else if (!cause && before != NONE && builds_graph(model, before, call))
        cause = CAUSE_SLOW_CALL;
    /* While a library's log is on, much of that time is the agent's, which can only estimate it. */
    if (!cause && outside_ns - 2 * (int64_t)trace->calls.items[call].tracer_ns >= HOST_WORK_NS)
        cause = has_holes ? CAUSE_UNEXPLAINED : CAUSE_HOST_BUSY;
    model->calls[call].outside_cause = (uint8_t)cause;
}

static void hold(struct call_facts *facts, enum cause cause, enum awaits awaits)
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

static void classify_copy(struct model *model, uint32_t call)
{
    const struct trace_call *row = &model->trace->calls.items[call];
    const struct trace_op *copy = &model->trace->ops.items[last_op_of(model, call)];
    if (copy->start_ns <= row->end_ns + SKEW_NS && copy->end_ns <= row->end_ns + LAST_PIECE_NS)
        hold(&model->calls[call], blame_copy(model, call), AWAITS_OWN_OP);
    else if (row->end_ns - row->start_ns > model->call_cost_ns + TOLERANCE_NS)
        hold(&model->calls[call], blame_copy(model, call), AWAITS_NOTHING);
}

/* Frameworks read a value back so. The copy has done all the waiting, and a fix removes both calls.
 */
static bool ends_download(const struct model *model, uint32_t call)
{
    const struct trace *trace = model->trace;
    uint32_t copy = model->calls[call].previous;
    if (model->calls[call].awaits != AWAITS_STREAM || copy == NONE ||
        model->calls[copy].cause != CAUSE_PAGEABLE_COPY ||
        model->calls[copy].awaits != AWAITS_OWN_OP)
        return false;
    uint32_t op = model->calls[copy].first_op;
    uint32_t stream = trace_call_info_of(trace, call)->stream;
    return trace_op_config_of(trace, op)->direction == COPY_TO_HOST &&
           model_time_outside(model, call) < SLOW_CALL_NS &&
           (stream == NONE || stream == trace_placement_of(trace, op)->stream);
}

static bool grows_local_memory(struct classifier *classifier, uint32_t op)
{
    const struct trace *trace = classifier->model->trace;
    int64_t *known = &classifier->local_total_bytes[trace_stream_of(trace, op)->context];
    int64_t before = *known;
    *known = trace_op_config_of(trace, op)->local_total_bytes;
    return before && *known > before;
}

/* The operation whose end made room in the queue: the last in the stream to end before that. */
static uint32_t queue_freed_by(struct classifier *classifier, uint32_t op, int64_t freed_ns)
{
    const struct model *model = classifier->model;
    uint32_t stream = trace_placement_of(model->trace, op)->stream;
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
    if (classifier->queued[trace_placement_of(trace, facts->first_op)->stream] < DEEP_QUEUE_OPS ||
        freed_by == NONE || trace->ops.items[freed_by].end_ns < row->start_ns ||
        row->end_ns - row->start_ns <= TOLERANCE_NS)
        return;
    facts->blocker = freed_by;
    facts->is_inferred = true;
    hold(facts, CAUSE_QUEUE_FULL, AWAITS_BLOCKER);
}

/* PyTorch's traces lack the size of local memory. Its growth shows as a kernel's first launch that
 * lasts until all earlier work has ended, and then returns. */
static void infer_local_memory(struct model *model, uint32_t call,
                               const struct overhead_times *times)
{
    const struct trace *trace = model->trace;
    const struct trace_call *row = &trace->calls.items[call];
    struct call_facts *facts = &model->calls[call];
    int64_t drained_ns = NEVER_NS;
    for (uint32_t op = facts->first_op, seen = 0; op-- > 0 && seen < LOOK_BACK_OPS; seen++)
        if (trace_stream_of(trace, op)->context == trace_stream_of(trace, facts->first_op)->context)
            drained_ns = max64(drained_ns, trace->ops.items[op].end_ns);
    if (drained_ns < row->start_ns + SLOW_LAUNCH_NS || drained_ns > row->end_ns ||
        drained_ns < row->end_ns - REALLOCATION_NS ||
        overheads_cause(times, row->end_ns - row->start_ns))
        return;
    facts->is_inferred = true;
    hold(facts, CAUSE_LOCAL_MEMORY, AWAITS_CONTEXT);
}

static void classify_issue(struct classifier *classifier, uint32_t call,
                           const struct overhead_times *times)
{
    struct model *model = classifier->model;
    const struct trace *trace = model->trace;
    const struct trace_call *row = &trace->calls.items[call];
    struct call_facts *facts = &model->calls[call];
    uint32_t op = facts->first_op;
    const struct trace_op_config *op_config = trace_op_config_of(trace, op);
    bool is_imported = trace_process_of(trace, op)->is_imported;
    bool has_grown = op_config->kind == OP_KERNEL && grows_local_memory(classifier, op);
    facts->is_first_launch = op_config->name != NONE && !classifier->was_launched[op_config->name];
    if (facts->is_first_launch)
        classifier->was_launched[op_config->name] = true;
    classifier->queued[trace_placement_of(trace, op)->stream]++;

    if (classifier->blocks_launches[trace_process_of_call(trace, call)] &&
        trace->ops.items[last_op_of(model, call)].end_ns <= row->end_ns + SKEW_NS) {
        facts->is_inferred = is_imported;
        hold(facts, CAUSE_LAUNCH_BLOCKING, AWAITS_OWN_OP);
    } else if (has_grown && row->end_ns - row->start_ns > SLOW_LAUNCH_NS) {
        hold(facts, CAUSE_LOCAL_MEMORY, AWAITS_CONTEXT);
    } else if (times->ns[OVERHEAD_QUEUE_FULL]) {
        facts->blocker = queue_freed_by(classifier, op, times->queue_freed_ns);
        hold(facts, CAUSE_QUEUE_FULL, facts->blocker == NONE ? AWAITS_NOTHING : AWAITS_BLOCKER);
    } else if (is_imported && model_role(model, call) == ROLE_LAUNCH) {
        infer_full_queue(classifier, call);
        if (!facts->cause && facts->is_first_launch && !op_config->local_total_bytes)
            infer_local_memory(model, call, times);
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
        hold(facts, CAUSE_HOST_SYNC, AWAITS_CONTEXT);
        break;
    case ROLE_SYNC_STREAM:
        hold(facts, CAUSE_HOST_SYNC, AWAITS_STREAM);
        break;
    case ROLE_SYNC_EVENT:
        hold(facts, CAUSE_HOST_SYNC, AWAITS_EVENT);
        break;
    case ROLE_QUERY_STREAM:
    case ROLE_QUERY_EVENT:
        if (info->polled)
            hold(facts, CAUSE_HOST_SYNC, info->takes_event ? AWAITS_EVENT : AWAITS_STREAM);
        if (!polled_to_the_end)
            facts->awaits = AWAITS_NOTHING;
        break;
    case ROLE_FREE: /* a quick one freed nothing, as cudaFree(0) does */
        if (length_ns > TOLERANCE_NS)
            hold(facts, starts_up(model, call) ? CAUSE_SLOW_CALL : CAUSE_ALLOCATION,
                 AWAITS_CONTEXT);
        break;
    case ROLE_ALLOCATE:
        if (length_ns > TOLERANCE_NS)
            hold(facts, CAUSE_ALLOCATION, AWAITS_NOTHING);
        break;
    case ROLE_GRAPH_EDIT:
        hold(facts, CAUSE_SLOW_CALL, AWAITS_NOTHING);
        break;
    case ROLE_BEGIN_CAPTURE:
    case ROLE_END_CAPTURE:
    case ROLE_OTHER:
        if (length_ns > SLOW_CALL_NS)
            hold(facts, CAUSE_SLOW_CALL, AWAITS_CONTEXT);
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
        overheads_of_thread(&classifier->overheads, info->thread, row->start_ns, row->end_ns);
    facts->loads_code |= times.ns[OVERHEAD_FUNCTION_LOAD] > 0;
    if (!info->returned)
        return;

    if (facts->first_op != NONE)
        classify_issue(classifier, call, &times);
    else
        classify_by_role(model, call, length_ns);
    if (facts->cause || length_ns <= SLOW_CALL_NS)
        return;
    /* A flush on the tracer's own thread holds locks that a launch needs. */
    times.ns[OVERHEAD_PROFILER_FLUSH] =
        overheads_of_tracer(&classifier->overheads, trace_process_of_call(model->trace, call),
                            row->start_ns, row->end_ns)
            .ns[OVERHEAD_PROFILER_FLUSH];
    facts->cause = (uint8_t)overheads_cause(&times, length_ns);
    if (!facts->cause && length_ns > SLOW_LAUNCH_NS && times.ns[OVERHEAD_FUNCTION_LOAD])
        facts->cause = CAUSE_LAZY_LOAD;
    if (!facts->cause && length_ns >= HOST_WORK_NS)
        facts->cause =
            blame_copy(model, call) == CAUSE_BLOCKING_COPY ? CAUSE_BLOCKING_COPY : CAUSE_SLOW_CALL;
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
        if (row->call == NONE || trace_op_config_of(trace, op)->kind != OP_KERNEL || *count < 0)
            continue;
        const struct trace_call *call = &trace->calls.items[row->call];
        bool outlasts =
            call->start_ns - SKEW_NS <= row->start_ns && call->end_ns + SKEW_NS >= row->end_ns;
        *count = outlasts ? *count + (row->end_ns - row->start_ns > SLOW_CALL_NS) : -1;
    }
    for (size_t process = 0; process < trace->processes.count; process++)
        blocks_launches[process] |=
            trace->processes.items[process].is_imported && outlasting[process] > 2;
    free(outlasting);
}

void holds_classify(struct model *model)
{
    const struct trace *trace = model->trace;
    struct classifier classifier = {
        .model = model,
        .overheads = overheads_index(trace),
        .was_launched = memory_zeroed(trace->names.count, sizeof(bool)),
        .blocks_launches = memory_zeroed(trace->processes.count, sizeof(bool)),
        .local_total_bytes = memory_zeroed(trace->contexts.count, sizeof(int64_t)),
        .last_ended = indices_of_none(trace->streams.count),
        .queued = memory_zeroed(trace->streams.count, sizeof(int64_t)),
    };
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
        if (blame_copy(model, call) && trace_call_info_of(trace, call)->returned &&
            model->calls[call].cause != CAUSE_QUEUE_FULL)
            classify_copy(model, call);
    for (uint32_t call = 0; call < trace->calls.count; call++)
        model->calls[call].ends_download = ends_download(model, call);
    overheads_free(&classifier.overheads);
    free(classifier.was_launched);
    free(classifier.blocks_launches);
    free(classifier.local_total_bytes);
    free(classifier.last_ended);
    free(classifier.queued);
}
