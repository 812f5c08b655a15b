#include "viewer-cli/analysis/measure/usage.h"

static int64_t weighed(const struct usage_meter *meter, int64_t ns)
{
    return meter->weight == 1 ? ns : (int64_t)lesser(meter->weight * (double)ns + 0.5, 0x1p56);
}

static inline void advance(struct usage_meter *meter, int64_t to_ns)
{
    struct usage *usage = &meter->usage;
    int64_t now_ns = meter->now_ns;
    usage->span_ns += weighed(meter, to_ns - now_ns);
    usage->busy_ns += weighed(meter, clamp64(meter->latest_ns, now_ns, to_ns) - now_ns);
    usage->overlap_ns += weighed(meter, clamp64(meter->runner_up_ns, now_ns, to_ns) - now_ns);
    meter->now_ns = to_ns;
}

static void add_end(struct usage_meter *meter, uint32_t stream, int64_t end_ns)
{
    if (stream != meter->latest_stream)
        meter->runner_up_ns = max64(meter->runner_up_ns, min64(end_ns, meter->latest_ns));
    if (end_ns > meter->latest_ns) {
        meter->latest_ns = end_ns;
        meter->latest_stream = stream;
    }
}

static void add_pauses(struct usage_meter *meter, const struct model *model, uint32_t process,
                       int64_t to_ns)
{
    int64_t from_ns = meter->latest_ns;
    int64_t paused_ns = pauses_within(&model->pauses, process, from_ns, to_ns);
    int64_t no_work_ns =
        min64(pauses_within(&model->no_work, process, from_ns, to_ns), to_ns - from_ns - paused_ns);
    meter->usage.no_work_ns += weighed(meter, no_work_ns);
    meter->usage.paused_ns += weighed(meter, paused_ns + no_work_ns);
}

struct usage_meter usage_meter_start(size_t streams)
{
    return (struct usage_meter){{{0}},    NEVER_NS, NEVER_NS, NEVER_NS,
                                NEVER_NS, NONE,     1,        memory_zeroed(streams, sizeof(bool))};
}

void usage_meter_add(struct usage_meter *meter, const struct model *model,
                     const struct schedule *schedule, uint32_t op)
{
    const struct trace *trace = model->trace;
    struct usage *usage = &meter->usage;
    struct interval ran = schedule_interval(schedule, trace, op);
    uint32_t stream = schedule_queue_of(schedule, trace, op);
    int64_t recorded_ns = trace->ops.items[op].start_ns;
    meter->weight = trace_weight_of(trace, op);
    if (!usage->streams) {
        usage->first_ns = meter->now_ns = ran.start_ns;
    } else if (ran.start_ns > meter->latest_ns && model->pauses.count + model->no_work.count) {
        if (model_rests_between(model, meter->recorded_ns, recorded_ns)) {
            advance(meter, meter->latest_ns);
            meter->now_ns = ran.start_ns;
        } else if (!schedule) {
            add_pauses(meter, model, trace_stream_of(trace, op)->process, ran.start_ns);
        }
    }
    meter->recorded_ns = max64(meter->recorded_ns, recorded_ns);
    usage->streams += !meter->is_used[stream];
    meter->is_used[stream] = true;
    usage->ops[trace_shape_of(trace, op)->kind] += weighed(meter, 1);
    usage->summed_ns += weighed(meter, ran.end_ns - ran.start_ns);
    advance(meter, ran.start_ns);
    add_end(meter, stream, ran.end_ns);
}

struct usage usage_meter_finish(struct usage_meter *meter)
{
    free(meter->is_used);
    meter->is_used = NULL;
    if (meter->usage.streams) {
        advance(meter, meter->latest_ns);
        meter->usage.last_ns = meter->latest_ns;
    }
    return meter->usage;
}

struct usage usage_measure(const struct model *model, const struct schedule *schedule,
                           const bool *scope)
{
    struct usage_meter meter = usage_meter_start(schedule_queue_count(schedule, model->trace));
    for (uint32_t position = 0; position < model->trace->ops.count; position++) {
        uint32_t op = schedule_op_at(schedule, position);
        if (scope[op])
            usage_meter_add(&meter, model, schedule, op);
    }
    return usage_meter_finish(&meter);
}
