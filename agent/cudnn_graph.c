#include "agent/cudnn_graph.h"

#include "agent/attention.h"
#include "base/prefix.h"

enum {
    /* A convolution's sizes. */
    IMAGES = 0,
    CHANNELS = 1,
    SPACE = 2,
    /* Those of attention. */
    BATCH = 0,
    HEADS = 1,
    ROWS = 2,
    COLUMNS = 3,
    ATTENTION_RANK = 4,

    FORWARD_PRODUCTS = 2,
    BACKWARD_PRODUCTS = 5,
    CAUSAL_STEPS = 4,
};

static uint64_t product_from(const struct cudnn_sizes *sizes, int first)
{
    return sizes->count > first ? work_multiply(sizes->of + first, (size_t)(sizes->count - first))
                                : 0;
}

/* The plain causal mask is "row, column, compare, select", with nothing between them. */
static void add_elementwise(struct cudnn_graph *graph, const char *mode)
{
    static const char *const causal[CAUSAL_STEPS] = {"GEN_INDEX ", "GEN_INDEX ", "CMP_GE ",
                                                     "BINARY_SELECT "};
    graph->exponentials += starts_with(mode, "EXP ");
    graph->mask_steps += starts_with(mode, "GEN_INDEX ") || starts_with(mode, "CMP_") ||
                         starts_with(mode, "BINARY_SELECT ");
    if (graph->causal_steps < CAUSAL_STEPS)
        graph->causal_steps =
            starts_with(mode, causal[graph->causal_steps]) ? graph->causal_steps + 1 : 0;
}

void cudnn_graph_add(struct cudnn_graph *graph, const struct cudnn_operation *operation)
{
    if (operation->kind == CUDNN_ELEMENTWISE) {
        graph->is_obscure |= !operation->mode;
        add_elementwise(graph, operation->mode ? operation->mode : "");
    }
    if (operation->kind == CUDNN_ELEMENTWISE || operation->kind == CUDNN_OTHER_OPERATION)
        return;
    if (graph->multiplying == 0)
        graph->first = *operation;
    if (graph->multiplying == 1)
        graph->values = operation->operands[1].sizes;
    graph->multiplying++;
    if (operation->kind == CUDNN_PRODUCT)
        graph->product_flops += WORK_PRODUCT(2, product_from(&operation->operands[2].sizes, 0),
                                             operation->operands[0].sizes.of[COLUMNS]);
}

/* Returns NULL where the layouts are the same, as for one channel or one pixel. */
static const char *layout_of(const struct cudnn_tensor *tensor)
{
    if (tensor->strides.count != tensor->sizes.count || tensor->sizes.of[CHANNELS] == 1 ||
        product_from(&tensor->sizes, SPACE) == 1)
        return NULL;
    return tensor->strides.of[CHANNELS] == 1 ? "nhwc" : "nchw";
}

static uint64_t bytes_of(const struct cudnn_tensor *tensor, enum number_type type)
{
    /* What a fused operation finally stores is not known here, and is mostly of the input's type.
     */
    unsigned bits = work_bits_of(tensor->is_virtual || !tensor->type ? type : tensor->type);
    return WORK_PRODUCT(product_from(&tensor->sizes, 0), bits) / 8;
}

static bool convolution_work(const struct cudnn_graph *graph, struct work *work)
{
    static const char *const passes[] = {
        [CUDNN_FPROP] = "fprop", [CUDNN_DGRAD] = "dgrad", [CUDNN_WGRAD] = "wgrad"};
    const struct cudnn_operation *operation = &graph->first;
    const struct cudnn_tensor *x = &operation->operands[0];
    const struct cudnn_tensor *w = &operation->operands[1];
    const struct cudnn_tensor *y = &operation->operands[2];
    int axes = x->sizes.count - SPACE;
    uint64_t in = w->sizes.of[CHANNELS];
    uint64_t out = y->sizes.of[CHANNELS];
    uint64_t groups = in && x->sizes.of[CHANNELS] % in == 0 ? x->sizes.of[CHANNELS] / in : 0;
    enum number_type type = operation->kind == CUDNN_DGRAD ? y->type : x->type;
    if (axes < 1 || w->sizes.count != x->sizes.count || y->sizes.count != x->sizes.count ||
        operation->stride.count != axes || operation->dilation.count != axes || !type || !groups ||
        out % groups || w->sizes.of[0] != out || x->sizes.of[IMAGES] != y->sizes.of[IMAGES])
        return false;
    *work = (struct work){
        .sizes = {
            .kind = WORK_CONVOLUTION,
            .type = (uint16_t)(type == NUMBER_FP32 && graph->may_round ? NUMBER_TF32 : type),
            .batch = y->sizes.of[IMAGES],
            .m = product_from(&y->sizes, SPACE),
            .n = out,
            .k = in,
            .flops = WORK_PRODUCT(2, product_from(&y->sizes, 0), product_from(&w->sizes, CHANNELS)),
            .bytes = bytes_of(x, type) + bytes_of(w, type) + bytes_of(y, type)}};
    detail_add_sizes(work, "", (const int64_t *)w->sizes.of + SPACE, axes);
    detail_add_sizes(work, "stride ", (const int64_t *)operation->stride.of, axes);
    detail_add_sizes(work, "dilation ", (const int64_t *)operation->dilation.of, axes);
    detail_add_sizes(work, "groups ", (const int64_t *)&groups, 1);
    const char *const words[] = {passes[operation->kind],
                                 layout_of(x) ? layout_of(x) : layout_of(y), graph->method};
    for (size_t i = 0; i < sizeof words / sizeof *words; i++)
        if (words[i])
            detail_add(work, "%s", words[i]);
    return work->sizes.flops;
}

/* 0, which no attention has, for a size that is missing or too large. */
static int32_t size_of(const struct cudnn_sizes *sizes, int axis)
{
    return sizes->count == ATTENTION_RANK && sizes->of[axis] <= INT32_MAX ? (int32_t)sizes->of[axis]
                                                                          : 0;
}

static struct attention attention_of(const struct cudnn_operation *first)
{
    const struct cudnn_sizes *queries = &first->operands[0].sizes;
    return (struct attention){.batch = size_of(queries, BATCH),
                              .heads = size_of(queries, HEADS),
                              .key_heads = size_of(&first->operands[1].sizes, HEADS),
                              .queries = size_of(queries, ROWS),
                              .key_size = size_of(queries, COLUMNS),
                              .left = ATTENTION_UNLIMITED,
                              .right = ATTENTION_UNLIMITED,
                              .type = (uint16_t)first->operands[0].type};
}

static bool whole_attention_work(const struct cudnn_operation *operation, struct work *work)
{
    const struct cudnn_sizes *keys = &operation->operands[1].sizes;
    const struct cudnn_sizes *values = &operation->operands[2].sizes;
    struct attention attention = attention_of(operation);
    attention.keys = size_of(values, ROWS);
    attention.value_size = size_of(values, COLUMNS);
    return !operation->other_fields && size_of(keys, ROWS) == attention.keys &&
           size_of(keys, COLUMNS) == attention.key_size && attention_work(&attention, work);
}

/* Both passes begin with the scores. The products must add up to those of attention. */
static bool spelled_attention_work(const struct cudnn_graph *graph, struct work *work)
{
    struct attention attention = attention_of(&graph->first);
    attention.keys = size_of(&graph->first.operands[1].sizes, COLUMNS);
    attention.value_size = size_of(&graph->values, COLUMNS);
    attention.is_backward = graph->multiplying == BACKWARD_PRODUCTS;
    if (!graph->exponentials || !graph->first.operands[2].is_virtual ||
        !attention_work(&attention, work) || work->sizes.flops != graph->product_flops)
        return false;
    attention.right = 0;
    return !graph->mask_steps ||
           (graph->mask_steps == CAUSAL_STEPS && graph->causal_steps == CAUSAL_STEPS &&
            attention_work(&attention, work));
}

bool cudnn_graph_work(const struct cudnn_graph *graph, struct work *work)
{
    if (graph->is_obscure)
        return false;
    if (graph->first.kind == CUDNN_PRODUCT)
        return (graph->multiplying == FORWARD_PRODUCTS ||
                graph->multiplying == BACKWARD_PRODUCTS) &&
               spelled_attention_work(graph, work);
    if (graph->multiplying != 1)
        return false;
    if (graph->first.kind == CUDNN_ATTENTION)
        return !graph->mask_steps && whole_attention_work(&graph->first, work);
    return convolution_work(graph, work);
}
