#include "viewer-cli/analysis/measure/time_split.h"

void kernel_meter_add(struct kernel_meter *meter, const struct model *model, uint32_t op)
{
    const struct trace_op *row = &model->trace->ops.items[op];
    if (!model_computes(model, op))
        return;
    meter->kernel_ns[row->op_config] +=
        meter->sign * max64(0, row->end_ns - max64(row->start_ns, meter->until_ns));
    meter->until_ns = max64(meter->until_ns, row->end_ns);
}

static int compare_times(const void *left, const void *right)
{
    const struct kernel_time *a = left;
    const struct kernel_time *b = right;
    return a->ns != b->ns ? compare64(b->ns, a->ns) : compare64(a->op_config, b->op_config);
}

struct time_split time_split_of(const struct trace *trace, const struct load *load,
                                const int64_t *kernel_ns)
{
    struct time_split split = {0};
    struct map numbers = {0};
    for (uint32_t op_config = 0; op_config < trace->op_configs.count; op_config++) {
        if (kernel_ns[op_config] <= 0)
            continue;
        uint32_t name = trace->op_configs.items[op_config].name;
        uint32_t number = map_number(&numbers, name);
        if (number == split.kernels.count || !split.kernels.items)
            array_push(&split.kernels,
                       (struct kernel_time){
                           .op_config = op_config,
                           .kind = name == NONE ? KIND_OTHER
                                                : kernel_kind_of(trace->names.items[name].text)});
        split.kernels.items[number].ns += kernel_ns[op_config];
        split.kind_ns[split.kernels.items[number].kind] += kernel_ns[op_config];
    }
    map_free(&numbers);
    array_sort(&split.kernels, compare_times);
    split.kind_ns[TIME_COLLECTIVE] = load->copies.computing_ns - time_split_computing_ns(&split);
    split.kind_ns[TIME_COPY] = load->usage.busy_ns - load->copies.computing_ns;
    split.kind_ns[TIME_IDLE] = load->usage.span_ns - load->usage.busy_ns;
    return split;
}

const char *time_kind_name(unsigned kind)
{
    static const char *const names[] = {"collective", "copy", "idle"};
    return kind < KIND_COUNT ? kernel_kind_name((enum kernel_kind)kind) : names[kind - KIND_COUNT];
}

int64_t time_split_computing_ns(const struct time_split *split)
{
    int64_t total_ns = 0;
    for (unsigned kind = 0; kind < KIND_COUNT; kind++)
        total_ns += split->kind_ns[kind];
    return total_ns;
}
