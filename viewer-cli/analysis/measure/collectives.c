#include "viewer-cli/analysis/measure/collectives.h"

struct communication_sweep {
    int64_t now_ns;
    int64_t until_ns[2]; /* of other kernels, and of collectives */
};

static void advance(struct communication_sweep *sweep, struct communication *communication,
                    int64_t to_ns)
{
    int64_t now_ns = sweep->now_ns;
    sweep->now_ns = to_ns;
    if (sweep->until_ns[1] <= now_ns)
        return;
    int64_t total_ns = min64(sweep->until_ns[1], to_ns) - now_ns;
    int64_t hidden_ns = clamp64(sweep->until_ns[0] - now_ns, 0, total_ns);
    communication->total_ns += total_ns;
    communication->hidden_ns += hidden_ns;
}

struct communication_meter communication_meter_start(size_t processes)
{
    struct communication_meter meter = {.communication = {0},
                                        .sweeps = memory_zeroed(processes, sizeof *meter.sweeps),
                                        .processes = processes};
    for (size_t process = 0; process < processes; process++)
        meter.sweeps[process] = (struct communication_sweep){NEVER_NS, {NEVER_NS, NEVER_NS}};
    return meter;
}

void communication_meter_add(struct communication_meter *meter, const struct model *model,
                             uint32_t op)
{
    const struct trace *trace = model->trace;
    const struct trace_op *row = &trace->ops.items[op];
    if (trace_op_config_of(trace, op)->kind != OP_KERNEL)
        return;
    struct communication_sweep *sweep = &meter->sweeps[trace_stream_of(trace, op)->process];
    advance(sweep, &meter->communication, row->start_ns);
    int64_t *until_ns = &sweep->until_ns[model->is_collective[row->op_config]];
    *until_ns = max64(*until_ns, row->end_ns);
    meter->communication.kernels += model->is_collective[row->op_config];
}

struct communication communication_meter_finish(struct communication_meter *meter)
{
    for (size_t process = 0; process < meter->processes; process++)
        advance(&meter->sweeps[process], &meter->communication, INT64_MAX);
    free(meter->sweeps);
    return meter->communication;
}
