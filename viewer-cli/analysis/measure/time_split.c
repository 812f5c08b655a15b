#include "viewer-cli/analysis/measure/time_split.h"

/* A choice: the share of the products' time whose FLOPs must be known, for a total to be whole. */
#define WHOLE_ENOUGH 0.93

void kernel_meter_add(struct kernel_meter *meter, const struct model *model, uint32_t op)
{
    const struct trace_op *row = &model->trace->ops.items[op];
    if (!model_computes(model, op))
        return;
    struct kernel_load *load = &meter->loads[row->op_config];
    load->ns += meter->sign * max64(0, row->end_ns - max64(row->start_ns, meter->until_ns));
    load->count += meter->sign;
    load->summed_ns += meter->sign * (row->end_ns - row->start_ns);
    meter->until_ns = max64(meter->until_ns, row->end_ns);
}

static int compare_times(const void *left, const void *right)
{
    const struct kernel_time *a = left;
    const struct kernel_time *b = right;
    return a->ns != b->ns ? compare64(b->ns, a->ns) : compare64(a->op_config, b->op_config);
}

struct time_split time_split_of(const struct model *model, const struct load *load,
                                const struct kernel_load *loads)
{
    const struct trace *trace = model->trace;
    struct time_split split = {0};
    struct map numbers = {0};
    for (uint32_t index = 0; index < trace->op_configs.count; index++) {
        const struct kernel_load *own = &loads[index];
        const struct trace_op_config *op_config = &trace->op_configs.items[index];
        const struct kernel_facts *facts = &model->kernels[index];
        if (own->count <= 0)
            continue;
        uint32_t number = map_number(&numbers, pair_key(facts->kind, op_config->name));
        if (number == split.kernels.count || !split.kernels.items)
            array_push(&split.kernels,
                       (struct kernel_time){.op_config = index, .kind = facts->kind});
        struct kernel_time *kernel = &split.kernels.items[number];
        if (own->summed_ns > loads[kernel->op_config].summed_ns)
            kernel->op_config = index;
        kernel->ns += max64(own->ns, 0);
        split.kind_ns[facts->kind] += max64(own->ns, 0);
        struct rates *const sums[] = {&kernel->rates, &split.rates[facts->kind], &split.products};
        for (size_t i = 0; i < COUNT_OF(sums) - !kind_multiplies(facts->kind); i++)
            rates_add(sums[i], facts, &op_config->work, (double)own->count, (double)own->summed_ns);
    }
    array_each (kernel, &split.kernels) {
        struct diagnosis diagnosis =
            diagnosis_of(trace, &trace->op_configs.items[kernel->op_config],
                         &model->footprints[kernel->op_config], &kernel->rates);
        kernel->reason = diagnosis.reason;
        kernel->is_near_limit = diagnosis.is_known ? diagnosis_is_at_limit(&diagnosis)
                                                   : rates_are_near_limit(&kernel->rates);
        split.near_limit_ns += kernel->is_near_limit ? kernel->ns : 0;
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

struct tensor_use tensor_use_of(const struct time_split *split, const struct trace_device *device,
                                int64_t span_ns)
{
    const struct rates *products = &split->products;
    struct peaks peaks = peaks_of(device);
    enum number_type type = rates_type(products);
    if (type == NUMBER_FP32)
        type = peaks.tflops[NUMBER_TF32] > 0 ? NUMBER_TF32 : NUMBER_FP16;
    return (struct tensor_use){.tflops = products->flops / (double)max64(span_ns, 1) / 1000,
                               .peak_tflops = peaks.tflops[type],
                               .type = type,
                               .is_partial =
                                   products->flops_ns < WHOLE_ENOUGH * products->total_ns};
}

int64_t time_split_computing_ns(const struct time_split *split)
{
    int64_t total_ns = 0;
    for (unsigned kind = 0; kind < KIND_COUNT; kind++)
        total_ns += split->kind_ns[kind];
    return total_ns;
}
