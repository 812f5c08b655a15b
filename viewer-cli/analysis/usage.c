#include "viewer-cli/analysis/usage.h"

/* Between one start and the next, the device is busy until the latest end so far, and overlapped
 * until the latest end in any other stream than that one's. */
struct sweep {
    int64_t now_ns;
    int64_t latest_ns, runner_up_ns;
    uint32_t latest_stream;
};

static void advance(struct sweep *sweep, struct usage *usage, int64_t to_ns)
{
    usage->busy_ns += clamp64(sweep->latest_ns, sweep->now_ns, to_ns) - sweep->now_ns;
    usage->overlap_ns += clamp64(sweep->runner_up_ns, sweep->now_ns, to_ns) - sweep->now_ns;
    sweep->now_ns = to_ns;
}

static void add_end(struct sweep *sweep, uint32_t stream, int64_t end_ns)
{
    if (stream != sweep->latest_stream)
        sweep->runner_up_ns = max64(sweep->runner_up_ns, min64(end_ns, sweep->latest_ns));
    if (end_ns > sweep->latest_ns) {
        sweep->latest_ns = end_ns;
        sweep->latest_stream = stream;
    }
}

static void add_pauses(struct usage *usage, const struct model *model, uint32_t process,
                       int64_t from_ns, int64_t to_ns)
{
    int64_t paused_ns = pauses_within(&model->pauses, process, from_ns, to_ns);
    int64_t no_work_ns =
        min64(pauses_within(&model->no_work, process, from_ns, to_ns), to_ns - from_ns - paused_ns);
    usage->no_work_ns += no_work_ns;
    usage->paused_ns += paused_ns + no_work_ns;
}

struct usage usage_measure(const struct model *model, const struct schedule *schedule,
                           const bool *scope)
{
    const struct trace *trace = model->trace;
    struct usage usage = {0};
    struct sweep sweep = {NEVER_NS, NEVER_NS, NEVER_NS, NONE};
    bool *is_used = memory_zeroed(schedule_queue_count(schedule, trace), sizeof *is_used);
    for (uint32_t position = 0; position < trace->ops.count; position++) {
        uint32_t op = schedule_op_at(schedule, position);
        if (!scope[op])
            continue;
        struct interval ran = schedule_interval(schedule, trace, op);
        uint32_t stream = schedule_queue_of(schedule, trace, op);
        if (!usage.streams)
            usage.first_ns = ran.start_ns;
        else if (!schedule && model->pauses.count + model->no_work.count &&
                 ran.start_ns > sweep.latest_ns)
            add_pauses(&usage, model, trace_stream_of(trace, op)->process, sweep.latest_ns,
                       ran.start_ns);
        usage.streams += !is_used[stream];
        is_used[stream] = true;
        usage.ops[trace_shape_of(trace, op)->kind]++;
        usage.summed_ns += ran.end_ns - ran.start_ns;
        advance(&sweep, &usage, ran.start_ns);
        add_end(&sweep, stream, ran.end_ns);
    }
    free(is_used);
    if (usage.streams) {
        advance(&sweep, &usage, sweep.latest_ns);
        usage.last_ns = sweep.latest_ns;
        usage.span_ns = usage.last_ns - usage.first_ns;
    }
    return usage;
}
