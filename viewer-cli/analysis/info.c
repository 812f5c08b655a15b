#include "viewer-cli/analysis/info.h"

#include "viewer-cli/analysis/selection.h"

void info_analyse(struct info *info, const struct model *model, const bool *selected)
{
    const struct trace *trace = model->trace;
    *info = (struct info){memory_zeroed(trace->devices.count, sizeof *info->devices),
                          memory_zeroed(trace->streams.count, sizeof *info->stream_ops)};
    for (uint32_t device = 0; device < trace->devices.count; device++) {
        bool *scope = selection_on_device(model, selected, device);
        info->devices[device] = usage_measure(model, NULL, scope);
        free(scope);
    }
    for (uint32_t op = 0; op < trace->ops.count; op++)
        info->stream_ops[trace_lane_of(trace, op)->stream] += selected[op];

    struct map by_name = {0};
    array_each (range, &trace->ranges) {
        uint32_t number = map_number(&by_name, range->name);
        if (number == info->ranges.count)
            array_push(&info->ranges, (struct range_count){trace->names.items[range->name].text});
        info->ranges.items[number].count++;
    }
    map_free(&by_name);
}

void info_free(struct info *info)
{
    free(info->devices);
    free(info->stream_ops);
    array_free(&info->ranges);
}
