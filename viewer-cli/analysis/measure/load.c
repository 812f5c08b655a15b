#include "viewer-cli/analysis/measure/load.h"

struct load_meter load_meter_start(const struct trace *trace)
{
    return (struct load_meter){.usage = usage_meter_start(trace->streams.count),
                               .copies = copy_meter_start(),
                               .collectives = communication_meter_start(trace->processes.count)};
}

void load_meter_add(struct load_meter *meter, const struct model *model, uint32_t op)
{
    usage_meter_add(&meter->usage, model, NULL, op);
    copy_meter_add(&meter->copies, model->trace, op);
    communication_meter_add(&meter->collectives, model, op);
}

struct load load_meter_finish(struct load_meter *meter)
{
    return (struct load){.usage = usage_meter_finish(&meter->usage),
                         .copies = meter->copies.load,
                         .communication = communication_meter_finish(&meter->collectives)};
}

void load_add(struct load *load, const struct load *part, int sign)
{
    for (int kind = 0; kind < OP_KIND_COUNT; kind++)
        load->usage.ops[kind] += sign * part->usage.ops[kind];
    load->usage.span_ns += sign * part->usage.span_ns;
    load->usage.busy_ns += sign * part->usage.busy_ns;
    load->usage.overlap_ns += sign * part->usage.overlap_ns;
    load->usage.no_work_ns += sign * part->usage.no_work_ns;
    load->usage.paused_ns += sign * part->usage.paused_ns;
    load->usage.summed_ns += sign * part->usage.summed_ns;
    load->copies.copying_ns += sign * part->copies.copying_ns;
    load->copies.computing_ns += sign * part->copies.computing_ns;
    for (int way = 0; way < COPY_DIRECTION_COUNT; way++) {
        load->copies.by_direction[way].ns += sign * part->copies.by_direction[way].ns;
        load->copies.by_direction[way].bytes += sign * part->copies.by_direction[way].bytes;
    }
    load->communication.kernels += sign * part->communication.kernels;
    load->communication.total_ns += sign * part->communication.total_ns;
    load->communication.hidden_ns += sign * part->communication.hidden_ns;
}
