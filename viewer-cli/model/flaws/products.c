#include "viewer-cli/model/flaws/products.h"

enum {
    ALIGNED_BYTES = 16,
    FEWEST_CHANNELS = 16, /* a choice: with fewer, cuDNN may prefer the plain units */
    FEWEST_ROWS = 8,      /* likewise for a product, which then only streams its other matrix */
    FIRST_TENSOR_MAJOR = 7,
};

/* The shares of the ratio of the peaks that a product gains: at best, likely, and at worst. Large
 * ones gained 0.69 to 1.04 of it on an H200. */
#define BEST_OF_RATIO 1.1
#define LIKELY_OF_RATIO 0.8
#define WORST_OF_RATIO 0.5
/* Below this ratio TF32 is not worth advising. */
#define USEFUL_RATIO 1.5

int64_t product_alignment(const struct model *model, uint32_t op)
{
    enum number_type type = model_kernel(model, op)->type;
    if (type == NUMBER_FP8 || type == NUMBER_INT8)
        return ALIGNED_BYTES;
    bool is_wide =
        type ? type == NUMBER_FP32 || type == NUMBER_TF32 : !op_has_trait(model, op, TRAIT_HALF);
    return ALIGNED_BYTES / (is_wide ? 4 : 2);
}

size_t product_odd_sizes(const struct model *model, uint32_t op, int64_t sizes[3])
{
    const struct trace_work *work = &trace_op_config_of(model->trace, op)->work;
    const int64_t all[] = {work->m, work->n, work->k};
    size_t count = 0;
    for (size_t i = 0; i < COUNT_OF(all); i++)
        if (all[i] % product_alignment(model, op) && !(count && sizes[0] == all[i]) &&
            !(count && sizes[count - 1] == all[i]))
            sizes[count++] = all[i];
    return count;
}

/* On an H200, nanoGPT's three products with 50,257 tokens take 4.5 times as long as when padded,
 * and those of samples/libraries.py 5.6 to 7.9 times. Before Hopper, the aligned kernels are not so
 * far ahead. The other figures are choices. */
struct estimate product_if_aligned(const struct model *model, uint32_t op)
{
    struct estimate estimate = estimate_faster(model, op, 1, 1, 1);
    if (!op_has_trait(model, op, TRAIT_MISALIGNED) ||
        estimate_of_library(model, op, model_kernel(model, op)->type, &estimate))
        return estimate;
    bool is_new = model->trace->devices.items[model_device_of(model, op)].arch.major >= 9;
    if (op_has_trait(model, op, TRAIT_LOADS_2_BYTES))
        return is_new ? estimate_faster(model, op, 8, 5.5, 3.5)
                      : estimate_faster(model, op, 4, 2.5, 1.5);
    return is_new ? estimate_faster(model, op, 3, 2, 1.3) : estimate_faster(model, op, 2, 1.5, 1.1);
}

/* `allowed` is by kind: some such kernel was seen to use TF32, so the library chose not to here. */
static bool could_use_tensor_cores(const struct model *model, uint32_t op, const bool *allowed)
{
    const struct kernel_facts *facts = model_kernel(model, op);
    const struct trace_work *work = &trace_op_config_of(model->trace, op)->work;
    if (!(facts->traits & TRAIT_OF_LIBRARY) || facts->traits & TRAIT_MATRIX_VECTOR ||
        model->trace->devices.items[model_device_of(model, op)].arch.major < FIRST_TENSOR_MAJOR)
        return false;
    if (!work->kind)
        return facts->kind == KIND_MATMUL && facts->traits & TRAIT_PLAIN_FP32 &&
               !allowed[KIND_MATMUL];
    uint32_t flags = trace_op_config_of(model->trace, op)->function_flags;
    bool is_plain = facts->traits & TRAIT_PLAIN_FP32 ||
                    (flags & FUNCTION_CODE_IS_KNOWN && !(flags & FUNCTION_USES_TENSOR_CORES));
    if (work->type != NUMBER_FP32 || !is_plain)
        return false;
    if (work->kind == WORK_CONVOLUTION)
        return min64(work->n, work->k) >= FEWEST_CHANNELS && !allowed[KIND_CONVOLUTION];
    return work->kind == WORK_MATMUL && min64(work->m, work->n) >= FEWEST_ROWS;
}

static void add_plain_product(struct model *model, uint32_t op)
{
    const double *peaks = model->devices[model_device_of(model, op)].peaks.tflops;
    bool has_tf32 =
        peaks[NUMBER_TF32] > 0 && peaks[NUMBER_TF32] >= USEFUL_RATIO * peaks[NUMBER_FP32];
    enum number_type type = has_tf32 ? NUMBER_TF32 : NUMBER_FP16;
    /* From a desktop card to a server's, the tensor cores are 2 to 16 times as fast. */
    struct estimate after = estimate_faster(model, op, 10, 2, 1.3);
    double ratio = peaks[NUMBER_FP32] > 0 ? peaks[type] / peaks[NUMBER_FP32] : 0;
    if (ratio > 0)
        after = estimate_faster(model, op, BEST_OF_RATIO * ratio, LIKELY_OF_RATIO * ratio,
                                WORST_OF_RATIO * ratio);
    /* A shape that is slow on the plain units is slow on the tensor cores too. */
    struct estimate usual;
    if (estimate_of_library(model, op, type, &usual))
        for (enum outlook outlook = 0; outlook < OUTLOOK_COUNT; outlook++)
            after.ns[outlook] = greater(after.ns[outlook], usual.ns[outlook]);
    flaw_add(model, has_tf32 ? FLAW_NO_TF32 : FLAW_NO_HALF, op, NONE, after);
}

void products_find_flaws(struct model *model)
{
    const struct trace *trace = model->trace;
    bool allowed[KIND_COUNT] = {0};
    for (size_t index = 0; index < trace->op_configs.count; index++)
        allowed[model->kernels[index].kind] |= (model->kernels[index].traits & TRAIT_TF32) != 0;
    for (uint32_t op = 0; op < trace->ops.count; op++) {
        if (!kind_multiplies(model_kernel(model, op)->kind))
            continue;
        if (could_use_tensor_cores(model, op, allowed))
            add_plain_product(model, op);
        else if (model_kernel(model, op)->kind == KIND_MATMUL &&
                 op_has_trait(model, op, TRAIT_MISALIGNED))
            flaw_add(model, FLAW_MISALIGNED, op, NONE, product_if_aligned(model, op));
    }
}
