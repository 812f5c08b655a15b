#include "viewer-cli/analysis/measure/usage.h"

struct weight_change {
    int64_t at_ns;
    double weight;
};

static int64_t weighed(const struct usage_meter *meter, int64_t ns)
{
    return meter->weight == 1 ? ns : (int64_t)lesser(meter->weight * (double)ns + 0.5, 0x1p56);
}

static inline void count_until(struct usage_meter *meter, int64_t to_ns)
{
    struct usage *usage = &meter->usage;
    int64_t now_ns = meter->now_ns;
    usage->span_ns += weighed(meter, to_ns - now_ns);
    usage->busy_ns += weighed(meter, clamp64(meter->latest_ns, now_ns, to_ns) - now_ns);
    usage->overlap_ns += weighed(meter, clamp64(meter->runner_up_ns, now_ns, to_ns) - now_ns);
    meter->now_ns = to_ns;
}

static inline void advance(struct usage_meter *meter, int64_t to_ns)
{
    for (; meter->change && meter->change->at_ns <= to_ns; meter->change++) {
        count_until(meter, max64(meter->now_ns, meter->change->at_ns));
        meter->weight = meter->change->weight;
    }
    count_until(meter, to_ns);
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

static void add_pauses(struct usage_meter *meter, const struct model *model, uint32_t op,
                       int64_t to_ns)
{
    uint32_t process = trace_stream_of(model->trace, op)->process;
    int64_t from_ns = meter->latest_ns;
    int64_t paused_ns = pauses_within(&model->pauses, process, from_ns, to_ns);
    int64_t no_work_ns =
        min64(pauses_within(&model->no_work, process, from_ns, to_ns), to_ns - from_ns - paused_ns);
    meter->usage.no_work_ns += trace_weigh(model->trace, op, no_work_ns);
    meter->usage.paused_ns += trace_weigh(model->trace, op, paused_ns + no_work_ns);
}

struct usage_meter usage_meter_start(size_t streams)
{
    return (struct usage_meter){.now_ns = NEVER_NS,
                                .latest_ns = NEVER_NS,
                                .runner_up_ns = NEVER_NS,
                                .recorded_ns = NEVER_NS,
                                .latest_stream = NONE,
                                .weight = 1,
                                .is_used = memory_zeroed(streams, sizeof(bool))};
}

void usage_meter_add(struct usage_meter *meter, const struct model *model,
                     const struct schedule *schedule, uint32_t op)
{
    const struct trace *trace = model->trace;
    struct usage *usage = &meter->usage;
    struct interval ran = schedule_interval(schedule, trace, op);
    uint32_t stream = schedule_queue_of(schedule, trace, op);
    int64_t recorded_ns = trace->ops.items[op].start_ns;
    if (!usage->streams) {
        usage->first_ns = meter->now_ns = ran.start_ns;
    } else if (ran.start_ns > meter->latest_ns && model->pauses.count + model->no_work.count) {
        if (model_rests_between(model, meter->recorded_ns, recorded_ns)) {
            advance(meter, meter->latest_ns);
            meter->now_ns = ran.start_ns;
        } else if (!schedule) {
            add_pauses(meter, model, op, ran.start_ns);
        }
    }
    meter->recorded_ns = max64(meter->recorded_ns, recorded_ns);
    usage->streams += !meter->is_used[stream];
    meter->is_used[stream] = true;
    usage->ops[trace_op_config_of(trace, op)->kind] += trace_weigh(trace, op, 1);
    usage->summed_ns += trace_weigh(trace, op, ran.end_ns - ran.start_ns);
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

/* Returns a new array, which ends with a change that never comes. */
static struct weight_change *weight_changes(const struct trace *trace,
                                            const struct schedule *schedule, const bool *scope)
{
    ARRAY(struct weight_change) changes = {0};
    int64_t ended_ns = NEVER_NS;
    for (uint32_t op = 0; op < trace->ops.count; op++) {
        if (!scope[op])
            continue;
        if (!changes.count || array_last(&changes)->weight != trace_weight_of(trace, op))
            array_push(&changes, (struct weight_change){.at_ns = ended_ns,
                                                        .weight = trace_weight_of(trace, op)});
        ended_ns = max64(ended_ns, schedule_interval(schedule, trace, op).end_ns);
    }
    array_push(&changes, (struct weight_change){.at_ns = INT64_MAX});
    return changes.items;
}

struct usage usage_measure(const struct model *model, const struct schedule *schedule,
                           const bool *scope)
{
    struct usage_meter meter = usage_meter_start(schedule_queue_count(schedule, model->trace));
    struct weight_change *changes =
        model->trace->weights ? weight_changes(model->trace, schedule, scope) : NULL;
    meter.change = changes;
    for (uint32_t position = 0; position < model->trace->ops.count; position++) {
        uint32_t op = schedule_op_at(schedule, position);
        if (scope[op])
            usage_meter_add(&meter, model, schedule, op);
    }
    struct usage usage = usage_meter_finish(&meter);
    free(changes);
    return usage;
}
