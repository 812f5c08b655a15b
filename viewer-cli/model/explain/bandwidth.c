#include "viewer-cli/model/explain/bandwidth.h"

/* Choices, as shares of the peak bandwidth that one pass over its buffers would need. Above the
 * last, a kernel cannot have used all of them, and their size says nothing. */
#define LIGHT 0.05
#define HEAVY 0.4
#define IMPOSSIBLE 1.5

struct tally {
    double streaming_ns; /* for one pass at the peak */
    double ns;
};

/* Each buffer counts from the address that names it to its end. */
static double named_bytes(const struct trace *trace, const struct trace_touch_set *set)
{
    double bytes = 0;
    for (uint32_t at = set->first; at < set->first + set->count; at++) {
        const struct trace_region *region = &trace->regions.items[trace->touches.items[at]];
        if (region->access == ACCESS_TABLE)
            return 0;
        if (region->buffer != NONE)
            bytes += (double)trace->buffers.items[region->buffer].bytes - (double)region->offset;
    }
    return bytes;
}

void bandwidth_guess(struct model *model)
{
    const struct trace *trace = model->trace;
    struct tally *tallies = memory_zeroed(trace->shapes.count, sizeof *tallies);
    for (uint32_t op = 0; op < trace->ops.count; op++) {
        const struct trace_op *row = &trace->ops.items[op];
        const struct trace_touch_set *set = trace_touches_of(trace, op);
        double bytes =
            set && trace_shape_of(trace, op)->kind == OP_KERNEL ? named_bytes(trace, set) : 0;
        double peak = trace->devices.items[model_device_of(model, op)].memory_gb_per_s;
        if (bytes > 0 && peak > 0) {
            tallies[row->shape].streaming_ns += bytes / peak;
            tallies[row->shape].ns += (double)(row->end_ns - row->start_ns);
        }
    }
    for (size_t shape = 0; shape < trace->shapes.count; shape++) {
        double share =
            tallies[shape].ns > 0 ? tallies[shape].streaming_ns / tallies[shape].ns : IMPOSSIBLE;
        model->footprints[shape].bound = share < LIGHT                          ? BOUND_BY_SMS
                                         : share >= HEAVY && share < IMPOSSIBLE ? BOUND_BY_MEMORY
                                                                                : BOUND_UNKNOWN;
    }
    free(tallies);
}
