#include "viewer-cli/analysis/findings/lone_copies.h"

/* A download into pages that the system has yet to provide ran at 1.7 GB/s on an H200, where other
 * pageable copies reached 9 or more. */
#define UNTOUCHED_BYTES_PER_NS 3.0

struct lone_copies lone_copies_find(const struct model *model, const bool *scope)
{
    const struct trace *trace = model->trace;
    struct lone_copies lone = {.untouched = NONE};
    int64_t longest_ns = MILLISECOND_NS;
    for (uint32_t op = 0; op < trace->ops.count; op++) {
        int64_t pinning_ns = scope[op] ? model_pinning_ns(model, op) : 0;
        int64_t length_ns = trace_length_of(trace, op);
        if (!pinning_ns)
            continue;
        lone.copying_ns += trace_weigh(trace, op, length_ns);
        lone.pinning_ns += trace_weigh(trace, op, pinning_ns);
        if (trace_op_config_of(trace, op)->direction == COPY_TO_HOST && length_ns > longest_ns &&
            (double)trace->ops.items[op].bytes < UNTOUCHED_BYTES_PER_NS * (double)length_ns) {
            lone.untouched = op;
            longest_ns = length_ns;
        }
    }
    return lone;
}
