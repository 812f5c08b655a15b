#include "viewer-cli/analysis/collectives.h"

struct sweep {
    int64_t now_ns;
    int64_t until_ns[2]; /* of other kernels, and of collectives */
};

static void advance(struct sweep *sweep, struct communication *communication, int64_t to_ns)
{
    communication->total_ns += clamp64(sweep->until_ns[1], sweep->now_ns, to_ns) - sweep->now_ns;
    communication->hidden_ns +=
        clamp64(min64(sweep->until_ns[0], sweep->until_ns[1]), sweep->now_ns, to_ns) -
        sweep->now_ns;
    sweep->now_ns = to_ns;
}

struct communication collectives_measure(const struct model *model, const bool *scope)
{
    const struct trace *trace = model->trace;
    struct communication communication = {0};
    const bool *is_collective = model->is_collective;
    struct sweep *sweeps = memory_zeroed(trace->processes.count, sizeof *sweeps);
    for (size_t process = 0; process < trace->processes.count; process++)
        sweeps[process] = (struct sweep){NEVER_NS, {NEVER_NS, NEVER_NS}};
    for (uint32_t op = 0; op < trace->ops.count; op++) {
        const struct trace_op *row = &trace->ops.items[op];
        if (!scope[op] || trace_shape_of(trace, op)->kind != OP_KERNEL)
            continue;
        struct sweep *sweep = &sweeps[trace_stream_of(trace, op)->process];
        advance(sweep, &communication, row->start_ns);
        int64_t *until_ns = &sweep->until_ns[is_collective[row->shape]];
        *until_ns = max64(*until_ns, row->end_ns);
        communication.kernels += is_collective[row->shape];
    }
    for (size_t process = 0; process < trace->processes.count; process++)
        advance(&sweeps[process], &communication, INT64_MAX);
    free(sweeps);
    return communication;
}
