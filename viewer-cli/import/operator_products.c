#include "viewer-cli/import/operator_products.h"

#include "base/number.h"

#include <inttypes.h>
#include <string.h>

enum {
    SCALED_RESULT_TYPE = 6, /* places among the inputs */
    CONVOLUTION_STRIDE = 3, /* and the next, after the tensors and the bias */
    CONVOLUTION_PADDING,
    CONVOLUTION_DILATION,
    CONVOLUTION_TRANSPOSED,
    CONVOLUTION_OUTPUT_PADDING,
    CONVOLUTION_GROUPS,
    CONVOLUTION_MASK,

    IMAGES = 0, /* axes */
    CHANNELS = 1,
    SPACE = 2,
    HEAD_SIZE = 3,
};

static bool go_together(const struct operator_input *a, const struct operator_input *b)
{
    return input_is_array(a) && input_is_array(b) && a->element.type &&
           a->element.type == b->element.type;
}

/* `result_bytes` is of one element, or 0 if that is not known. */
static bool multiply(const struct operator_input *a, int result_bytes, struct operator_work *work)
{
    const struct operator_input *b = a + 1;
    int axes = a->sizes.count;
    bool has_batch = axes == 3;
    bool is_vector = axes == 2 && b->sizes.count == 1;
    if (!go_together(a, b) || (axes != 2 && !has_batch) || (b->sizes.count != axes && !is_vector) ||
        (has_batch && a->sizes.of[0] != b->sizes.of[0]) ||
        a->sizes.of[axes - 1] != b->sizes.of[has_batch])
        return false;
    int64_t batch = has_batch ? a->sizes.of[0] : 1;
    int64_t m = a->sizes.of[axes - 2];
    int64_t n = is_vector ? 1 : b->sizes.of[axes - 1];
    int64_t k = a->sizes.of[axes - 1] * (a->element.type == NUMBER_FP4 ? 2 : 1);
    int64_t result = PRODUCT_OF(batch, m, n, result_bytes);
    work->sizes = (struct record_work){
        .kind = WORK_MATMUL,
        .type = (uint16_t)a->element.type,
        .batch = (uint64_t)batch,
        .m = (uint64_t)m,
        .n = (uint64_t)n,
        .k = (uint64_t)k,
        .flops = (uint64_t)PRODUCT_OF(2, batch, m, n, k),
        .bytes = result ? (uint64_t)(input_bytes(a) + input_bytes(b) + result) : 0};
    return work->sizes.flops;
}

/* With an addend, the operands are followed by its factor, beta. An overload with a type for the
 * result has that first. */
bool measure_product(const struct operator_rule *rule, const struct operator_inputs *inputs,
                     const char *kernel, struct operator_work *work)
{
    (void)kernel;
    const struct operator_input *a = &inputs->of[rule->first];
    const struct operator_input *next = a + 2;
    const struct operator_input *extra = &inputs->of[rule->places];
    bool has_type = extra->is_given && !extra->element.bytes;
    int result_bytes = a->element.is_float ? a->element.bytes : (int)sizeof(int32_t);
    if (has_type)
        result_bytes = next->values.count ? operator_element_numbered(next->values.of[0]).bytes : 0;
    if (!multiply(a, result_bytes, work))
        return false;
    const struct numbers *beta = &next[has_type].values;
    if (rule->first && work->sizes.bytes && !(beta->count && !beta->of[0]))
        work->sizes.bytes += (uint64_t)input_bytes(&inputs->of[0]);
    return true;
}

/* Its scales are left out. Older releases had the result's type at another place. */
bool measure_scaled_product(const struct operator_rule *rule, const struct operator_inputs *inputs,
                            const char *kernel, struct operator_work *work)
{
    (void)rule, (void)kernel;
    const struct numbers *type = &inputs->of[SCALED_RESULT_TYPE].values;
    return multiply(&inputs->of[0], type->count ? operator_element_numbered(type->of[0]).bytes : 0,
                    work);
}

/* A list of one stands for all the axes. Returns -1 if there is none for that axis. */
static int64_t along(const struct operator_input *list, int axis)
{
    const struct numbers *values = &list->values;
    int at = values->count == 1 ? 0 : axis;
    return at < values->count ? values->of[at] : -1;
}

/* `settings` is placed as the inputs of the forward operator are. A size that cannot be right is 0
 * or less. */
static struct numbers result_sizes(const struct numbers *x, const struct numbers *w,
                                   const struct operator_input *settings)
{
    bool is_transposed = along(&settings[CONVOLUTION_TRANSPOSED], 0);
    struct numbers result = *x;
    result.of[CHANNELS] = is_transposed
                              ? PRODUCT_OF(w->of[CHANNELS], along(&settings[CONVOLUTION_GROUPS], 0))
                              : w->of[0];
    for (int axis = SPACE; axis < x->count; axis++) {
        int64_t stride = along(&settings[CONVOLUTION_STRIDE], axis - SPACE);
        int64_t padding = along(&settings[CONVOLUTION_PADDING], axis - SPACE);
        int64_t dilation = along(&settings[CONVOLUTION_DILATION], axis - SPACE);
        int64_t reach = PRODUCT_OF(dilation, w->of[axis]) - dilation + 1;
        int64_t room = x->of[axis] + 2 * padding - reach;
        if (stride <= 0 || padding < 0 || dilation <= 0 || reach <= 0)
            result.of[axis] = 0;
        else if (is_transposed)
            result.of[axis] = PRODUCT_OF(x->of[axis], stride) - stride - 2 * padding + reach +
                              along(&settings[CONVOLUTION_OUTPUT_PADDING], axis - SPACE);
        else
            result.of[axis] = room < 0 ? 0 : room / stride + 1;
    }
    return result;
}

static void describe_convolution(const struct operator_rule *rule, const struct numbers *w,
                                 const struct operator_input *settings, struct operator_work *work)
{
    const struct numbers *stride = &settings[CONVOLUTION_STRIDE].values;
    const struct numbers *dilation = &settings[CONVOLUTION_DILATION].values;
    bool is_transposed = along(&settings[CONVOLUTION_TRANSPOSED], 0);
    detail_add_sizes(work, "", w->of + SPACE, w->count - SPACE);
    detail_add_sizes(work, "stride ", stride->of, stride->count);
    detail_add_sizes(work, "dilation ", dilation->of, dilation->count);
    detail_add_sizes(work, "groups ", settings[CONVOLUTION_GROUPS].values.of, 1);
    if (is_transposed)
        detail_add(work, "transposed");
    if (!rule->is_backward)
        detail_add(work, "fprop");
}

/* The backward operator has the result's gradient first, and then the inputs of the forward one. A
 * transposed convolution is measured as the plain one that leads from its result to its input. */
bool measure_convolution(const struct operator_rule *rule, const struct operator_inputs *inputs,
                         const char *kernel, struct operator_work *work)
{
    (void)kernel;
    const struct operator_input *x = &inputs->of[rule->first];
    const struct operator_input *w = x + 1;
    int64_t transposed = along(&x[CONVOLUTION_TRANSPOSED], 0);
    int64_t groups = along(&x[CONVOLUTION_GROUPS], 0);
    size_t axes = (size_t)x->sizes.count;
    if (!go_together(x, w) || x->sizes.count <= SPACE || w->sizes.count != x->sizes.count ||
        transposed < 0 || groups <= 0 ||
        x->sizes.of[CHANNELS] !=
            (transposed ? w->sizes.of[0] : PRODUCT_OF(w->sizes.of[CHANNELS], groups)))
        return false;
    struct numbers y = result_sizes(&x->sizes, &w->sizes, x);
    const struct numbers *gradient = &inputs->of[0].sizes;
    const struct numbers *mask = &x[CONVOLUTION_MASK].values;
    if (rule->is_backward) {
        if (mask->count < 2 || gradient->count != y.count ||
            memcmp(gradient->of, y.of, axes * sizeof *y.of) != 0)
            return false;
        work->passes = (mask->of[0] ? PASS_DATA : 0) | (mask->of[1] ? PASS_WEIGHTS : 0);
    }
    int64_t result_bytes = PRODUCT_OF(sizes_multiply(y.of, axes), x->element.bytes);
    int64_t pixels = sizes_multiply((transposed ? x->sizes.of : y.of) + SPACE, axes - SPACE);
    work->sizes = (struct record_work){
        .kind = WORK_CONVOLUTION,
        .type = (uint16_t)x->element.type,
        .batch = (uint64_t)y.of[IMAGES],
        .m = (uint64_t)pixels,
        .n = (uint64_t)w->sizes.of[0],
        .k = (uint64_t)w->sizes.of[CHANNELS],
        .flops = (uint64_t)PRODUCT_OF(2, y.of[IMAGES], pixels, w->elements),
        .bytes = (uint64_t)((x->elements + w->elements) * x->element.bytes + result_bytes)};
    if (!work->sizes.flops || !result_bytes || (rule->is_backward && !work->passes))
        return false;
    describe_convolution(rule, &w->sizes, x, work);
    return true;
}

/* The pairs of a query and a key that a causal mask leaves. */
static int64_t causal_pairs(int64_t queries, int64_t keys, bool ends_at_last_key)
{
    int64_t side = min64(queries, keys);
    int64_t whole_lines = (ends_at_last_key ? keys : queries) - side;
    int64_t triangle = PRODUCT_OF(side, side + 1) / 2;
    return PRODUCT_OF(queries, keys) && triangle ? triangle + whole_lines * side : 0;
}

/* Forward, it has one product over the keys' numbers and one over the values'. Backward, it has the
 * first again, and two gradients for each. */
bool measure_attention(const struct operator_rule *rule, const struct operator_inputs *inputs,
                       const char *kernel, struct operator_work *work)
{
    (void)kernel;
    const struct operator_input *q = &inputs->of[rule->first];
    const struct operator_input *k = q + 1;
    const struct operator_input *v = q + 2;
    int heads_axis = rule->has_heads_third ? 2 : 1;
    int length_axis = rule->has_heads_third ? 1 : 2;
    int64_t causal = along(&inputs->of[rule->causal], 0);
    if (!go_together(q, k) || !go_together(k, v) || q->sizes.count != HEAD_SIZE + 1 ||
        k->sizes.count != HEAD_SIZE + 1 || v->sizes.count != HEAD_SIZE + 1 ||
        memcmp(k->sizes.of, v->sizes.of, HEAD_SIZE * sizeof *k->sizes.of) != 0 ||
        q->sizes.of[0] != k->sizes.of[0] || q->sizes.of[HEAD_SIZE] != k->sizes.of[HEAD_SIZE] ||
        q->sizes.of[heads_axis] % k->sizes.of[heads_axis] || (causal != 0 && causal != 1))
        return false;
    int64_t heads = q->sizes.of[0] * q->sizes.of[heads_axis];
    int64_t queries = q->sizes.of[length_axis];
    int64_t keys = k->sizes.of[length_axis];
    int64_t key_size = k->sizes.of[HEAD_SIZE];
    int64_t value_size = v->sizes.of[HEAD_SIZE];
    int64_t pairs =
        causal ? causal_pairs(queries, keys, rule->is_flash) : PRODUCT_OF(queries, keys);
    int64_t depth = rule->is_backward ? 3 * key_size + 2 * value_size : key_size + value_size;
    int64_t bytes = input_bytes(q) + input_bytes(k) + input_bytes(v) +
                    PRODUCT_OF(heads, queries, value_size, q->element.bytes);
    int64_t bias_bytes = rule->bias ? input_bytes(&inputs->of[rule->bias]) : 0;
    work->sizes =
        (struct record_work){.kind = WORK_ATTENTION,
                             .type = (uint16_t)q->element.type,
                             .batch = (uint64_t)heads,
                             .m = (uint64_t)queries,
                             .n = (uint64_t)keys,
                             .k = (uint64_t)key_size,
                             .flops = (uint64_t)PRODUCT_OF(2, heads, pairs, depth),
                             .bytes = (uint64_t)((rule->is_backward ? 2 : 1) * bytes + bias_bytes)};
    detail_add(work, rule->is_backward ? "backward" : "forward");
    if (causal)
        detail_add(work, "causal");
    if (q->sizes.of[heads_axis] != k->sizes.of[heads_axis])
        detail_add(work, "gqa %" PRId64, q->sizes.of[heads_axis] / k->sizes.of[heads_axis]);
    if (value_size != key_size)
        detail_add(work, "values of %" PRId64, value_size);
    if (bias_bytes)
        detail_add(work, "bias");
    return work->sizes.flops;
}
