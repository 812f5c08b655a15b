#include "viewer-cli/analysis/copies.h"

static void add_to_union(int64_t *total_ns, int64_t *until_ns, const struct trace_op *op)
{
    *total_ns += max64(0, op->end_ns - max64(op->start_ns, *until_ns));
    *until_ns = max64(*until_ns, op->end_ns);
}

struct copy_load copies_measure(const struct model *model, const bool *scope)
{
    const struct trace *trace = model->trace;
    struct copy_load load = {0};
    int64_t copying_until_ns = NEVER_NS;
    int64_t computing_until_ns = NEVER_NS;
    int64_t until_ns[COPY_DIRECTION_COUNT];
    for (int direction = 0; direction < COPY_DIRECTION_COUNT; direction++)
        until_ns[direction] = NEVER_NS;
    for (uint32_t op = 0; op < trace->ops.count; op++) {
        const struct trace_op *row = &trace->ops.items[op];
        const struct trace_shape *shape = trace_shape_of(trace, op);
        if (scope[op] && shape->kind == OP_KERNEL)
            add_to_union(&load.computing_ns, &computing_until_ns, row);
        if (!scope[op] || shape->kind != OP_COPY)
            continue;
        add_to_union(&load.copying_ns, &copying_until_ns, row);
        add_to_union(&load.by_direction[shape->direction].ns, &until_ns[shape->direction], row);
        load.by_direction[shape->direction].bytes += (double)row->bytes;
    }
    return load;
}
