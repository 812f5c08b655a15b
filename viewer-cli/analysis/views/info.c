#include "viewer-cli/analysis/views/info.h"

struct info info_start(const struct trace *trace)
{
    struct info info = {.devices = memory_zeroed(trace->devices.count, sizeof *info.devices),
                        .readings = memory_zeroed(trace->devices.count, sizeof *info.readings),
                        .stream_ops = memory_zeroed(trace->streams.count, sizeof *info.stream_ops)};
    for (size_t device = 0; device < trace->devices.count; device++)
        array_push(&info.meters, usage_meter_start(trace->streams.count));
    return info;
}

void info_add(void *context, const struct segment *segment)
{
    struct info *info = context;
    const struct model *model = segment->model;
    const struct trace *trace = model->trace;
    for (uint32_t op = segment->first_op; op < segment->end_op; op++) {
        if (!segment->selected[op])
            continue;
        usage_meter_add(&info->meters.items[model_device_of(model, op)], model, NULL, op);
        info->stream_ops[trace_placement_of(trace, op)->stream]++;
    }
    array_each (call, &trace->calls)
        info->calls += segment_owns(segment, call->start_ns);
    array_each (reading, &trace->readings)
        if (segment_owns(segment, reading->start_ns))
            reading_totals_add(&info->readings[reading->device], reading);
    array_each (range, &trace->ranges) {
        if (!segment_owns(segment, range->start_ns))
            continue;
        uint32_t number = map_number(&info->range_numbers, range->name);
        if (number == info->ranges.count)
            array_push(&info->ranges,
                       (struct range_count){.name = trace->names.items[range->name].text});
        info->ranges.items[number].count++;
    }
}

void info_finish(struct info *info)
{
    for (size_t device = 0; device < info->meters.count; device++)
        info->devices[device] = usage_meter_finish(&info->meters.items[device]);
    array_free(&info->meters);
    map_free(&info->range_numbers);
}

void info_free(struct info *info)
{
    free(info->devices);
    free(info->readings);
    free(info->stream_ops);
    array_free(&info->ranges);
}
