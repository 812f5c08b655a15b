#include "viewer-cli/analysis/measure/op_config_times.h"

struct op_config_time *op_config_times_create(const struct trace *trace)
{
    return memory_zeroed(trace->op_configs.count, sizeof(struct op_config_time));
}

void op_config_times_add(struct op_config_time *times, const struct segment *segment,
                         const bool *scope)
{
    const struct trace *trace = segment->model->trace;
    for (uint32_t op = segment->first_op; op < segment->end_op; op++) {
        if (scope && !scope[op])
            continue;
        struct op_config_time *time = &times[trace->ops.items[op].op_config];
        int64_t ns = trace_length_of(trace, op);
        time->min_ns = time->count++ ? min64(time->min_ns, ns) : ns;
        time->max_ns = max64(time->max_ns, ns);
        time->total_ns += ns;
        time->squares += (double)ns * (double)ns;
        time->bytes += (double)trace->ops.items[op].bytes;
    }
}
