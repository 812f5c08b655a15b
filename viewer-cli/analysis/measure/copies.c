#include "viewer-cli/analysis/measure/copies.h"

static void add_to_union(int64_t *total_ns, int64_t *until_ns, const struct trace *trace,
                         uint32_t op)
{
    const struct trace_op *row = &trace->ops.items[op];
    *total_ns += max64(0, row->end_ns - max64(row->start_ns, *until_ns));
    *until_ns = max64(*until_ns, row->end_ns);
}

struct copy_meter copy_meter_start(void)
{
    struct copy_meter meter = {
        .load = {0}, .copying_until_ns = NEVER_NS, .computing_until_ns = NEVER_NS};
    for (int direction = 0; direction < COPY_DIRECTION_COUNT; direction++)
        meter.until_ns[direction] = NEVER_NS;
    return meter;
}

void copy_meter_add(struct copy_meter *meter, const struct trace *trace, uint32_t op)
{
    const struct trace_op_config *op_config = trace_op_config_of(trace, op);
    struct copy_load *load = &meter->load;
    if (op_config->kind == OP_KERNEL)
        add_to_union(&load->computing_ns, &meter->computing_until_ns, trace, op);
    if (op_config->kind != OP_COPY)
        return;
    add_to_union(&load->copying_ns, &meter->copying_until_ns, trace, op);
    add_to_union(&load->by_direction[op_config->direction].ns,
                 &meter->until_ns[op_config->direction], trace, op);
    load->by_direction[op_config->direction].bytes += (double)trace->ops.items[op].bytes;
}
