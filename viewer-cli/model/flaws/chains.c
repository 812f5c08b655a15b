#include "viewer-cli/model/flaws/chains.h"

#include "viewer-cli/model/flaws/products.h"

/* Choices. */
enum {
    NEAR_KERNELS = 12,     /* a layer's kernels lie within so many of each other */
    MOST_IN_ATTENTION = 8, /* between its softmax and a product: scaling, masks, casts, dropout */
    FEWEST_FOREACH = 4,    /* an optimizer's update has more, and clipping gradients fewer */
    MOST_FUSED = 16,       /* a longer run is several chains */
};

/* The shares of a chain's time that stay, beside its longest kernel's: at best, likely and at
 * worst. A fused kernel still reads each input of the chain, and writes what others need. Nothing
 * stays in samples/libraries.py; the others are choices. */
#define BEST_REST 0.0
#define LIKELY_REST 0.15
#define WORST_REST 0.4

/* One stream's kernels, in order. */
struct sequence {
    struct model *model;
    ARRAY(uint32_t) ops;
    bool *is_taken; /* by position: it has a flaw from this file */
};

static uint32_t op_at(const struct sequence *sequence, ptrdiff_t at)
{
    return sequence->ops.items[at];
}

static bool holds(const struct sequence *sequence, ptrdiff_t at)
{
    return at >= 0 && (size_t)at < sequence->ops.count;
}

static const struct kernel_facts *facts_at(const struct sequence *sequence, ptrdiff_t at)
{
    return model_kernel(sequence->model, op_at(sequence, at));
}

static double length_at(const struct sequence *sequence, ptrdiff_t at)
{
    return (double)trace_length_of(sequence->model->trace, op_at(sequence, at));
}

static void take(struct sequence *sequence, enum flaw flaw, ptrdiff_t at, ptrdiff_t other,
                 struct estimate after)
{
    if (!sequence->is_taken[at])
        flaw_add(sequence->model, flaw, op_at(sequence, at), op_at(sequence, other), after);
    sequence->is_taken[at] = true;
}

static struct estimate shares_of(double ns, double best, double likely, double worst)
{
    return estimate_of(best * ns, likely * ns, worst * ns);
}

static bool is_fusible(const struct sequence *sequence, ptrdiff_t at)
{
    const struct kernel_facts *facts = facts_at(sequence, at);
    return facts->traits & TRAIT_EAGER && !(facts->traits & TRAIT_MANY_TENSORS) &&
           (facts->kind == KIND_ELEMENTWISE || facts->kind == KIND_REDUCTION ||
            facts->kind == KIND_LAYOUT);
}

static bool is_batched_product(const struct sequence *sequence, ptrdiff_t at)
{
    if (!holds(sequence, at) || facts_at(sequence, at)->kind != KIND_MATMUL)
        return false;
    const struct trace_op_config *op_config =
        trace_op_config_of(sequence->model->trace, op_at(sequence, at));
    return op_config->work.kind
               ? op_config->work.batch > 1
               : op_config->grid[2] > 1 || facts_at(sequence, at)->traits & TRAIT_HIDES_BATCH;
}

/* From a softmax in one direction; returns -1 if there is none. */
static ptrdiff_t product_beside(const struct sequence *sequence, ptrdiff_t softmax, int direction)
{
    ptrdiff_t at = softmax + direction;
    while (holds(sequence, at) && is_fusible(sequence, at) &&
           direction * (at - softmax) <= MOST_IN_ATTENTION)
        at += direction;
    return is_batched_product(sequence, at) ? at : -1;
}

/* The fused kernel does the products' arithmetic, and no longer moves the scores. In FP32 it is
 * about as fast as they are. On an H200, cuDNN's reached 46% of the BF16 peak, and PyTorch's flash
 * attention 26% to 34%. */
static struct estimate fused_share_of(const struct sequence *sequence, ptrdiff_t at)
{
    const struct kernel_facts *facts = facts_at(sequence, at);
    const struct trace_work *work =
        &trace_op_config_of(sequence->model->trace, op_at(sequence, at))->work;
    bool is_half = work->type == NUMBER_FP16 || work->type == NUMBER_BF16;
    if (!is_half || !work->flops || facts->peak_tflops <= 0)
        return product_if_aligned(sequence->model, op_at(sequence, at));
    double least_ns = (double)work->flops / facts->peak_tflops / 1000;
    return estimate_of(least_ns / 0.55, SHORTEST_FULL_GRID_NS + least_ns / 0.35,
                       2 * SHORTEST_FULL_GRID_NS + least_ns / 0.2);
}

/* With 32-bit inputs the fused kernel is slower than the products alone, which is counted here. */
static struct estimate rest_of_attention(const struct sequence *sequence, ptrdiff_t at,
                                         ptrdiff_t product)
{
    const struct kernel_facts *facts = facts_at(sequence, product);
    bool is_wide = facts->traits & (TRAIT_PLAIN_FP32 | TRAIT_TF32) || facts->type == NUMBER_FP32 ||
                   facts->type == NUMBER_TF32;
    return is_wide ? shares_of(length_at(sequence, at), 0.05, 0.25, 0.55)
                   : shares_of(length_at(sequence, at), 0, 0.02, 0.12);
}

/* The backward pass has two products on each side of its softmax. */
static void find_attention(struct sequence *sequence, ptrdiff_t softmax)
{
    ptrdiff_t first = product_beside(sequence, softmax, -1);
    ptrdiff_t last = product_beside(sequence, softmax, 1);
    if (first < 0 || last < 0)
        return;
    if (facts_at(sequence, softmax)->traits & TRAIT_BACKWARD) {
        first -= is_batched_product(sequence, first - 1);
        last += is_batched_product(sequence, last + 1);
    }
    for (ptrdiff_t at = first; at <= last; at++)
        take(sequence, FLAW_WRITTEN_ATTENTION, at, softmax,
             facts_at(sequence, at)->kind == KIND_MATMUL ? fused_share_of(sequence, at)
                                                         : rest_of_attention(sequence, at, last));
}

/* On an H200, cuDNN's half-precision norms take 0.25 of their time once the channels are last in
 * samples/libraries.py, and about half in ResNet-50. A 1x1 convolution of channels-first images
 * runs as a batch of products, which an odd image size misaligns. */
static void find_channels_first(struct sequence *sequence, ptrdiff_t conversion)
{
    take(sequence, FLAW_CHANNELS_FIRST, conversion, conversion,
         shares_of(length_at(sequence, conversion), 0, 0, 0.15));
    for (ptrdiff_t at = conversion - NEAR_KERNELS; at <= conversion + NEAR_KERNELS; at++) {
        if (!holds(sequence, at))
            continue;
        uint32_t op = op_at(sequence, at);
        unsigned traits = facts_at(sequence, at)->traits;
        if (traits & TRAIT_CHANNELS_FIRST && traits & TRAIT_HALF)
            take(sequence, FLAW_CHANNELS_FIRST, at, conversion,
                 shares_of(length_at(sequence, at), 0.25, 0.4, 0.65));
        else if (traits & TRAIT_MISALIGNED && is_batched_product(sequence, at) &&
                 trace_op_config_of(sequence->model->trace, op)->work.kind != WORK_MATMUL)
            take(sequence, FLAW_CHANNELS_FIRST, at, conversion,
                 product_if_aligned(sequence->model, op));
    }
}

static bool is_foreach(const struct sequence *sequence, ptrdiff_t at)
{
    return facts_at(sequence, at)->traits & TRAIT_FOREACH;
}

/* Returns the end of the run of such kernels, of which none has a flaw yet. */
static ptrdiff_t run_end(const struct sequence *sequence, ptrdiff_t at,
                         bool (*belongs)(const struct sequence *, ptrdiff_t))
{
    while (holds(sequence, at) && belongs(sequence, at) && !sequence->is_taken[at])
        at++;
    return at;
}

static void add_chain(struct sequence *sequence, ptrdiff_t first, ptrdiff_t end)
{
    ptrdiff_t longest = first;
    for (ptrdiff_t at = first; at < end; at++)
        longest = length_at(sequence, at) > length_at(sequence, longest) ? at : longest;
    for (ptrdiff_t at = first; at < end; at++)
        take(sequence, FLAW_CHAIN, at, longest,
             at == longest
                 ? shares_of(length_at(sequence, at), 1, 1, 1)
                 : shares_of(length_at(sequence, at), BEST_REST, LIKELY_REST, WORST_REST));
}

/* Adam's separate operations move each parameter's bytes about 20 times, and the fused one 7. It
 * took 0.36 of their time on an H200. */
static void add_foreach(struct sequence *sequence, ptrdiff_t first, ptrdiff_t end)
{
    size_t names = 1;
    const struct trace *trace = sequence->model->trace;
    for (ptrdiff_t at = first + 1; at < end; at++)
        names += trace_op_config_of(trace, op_at(sequence, at))->name !=
                 trace_op_config_of(trace, op_at(sequence, at - 1))->name;
    for (ptrdiff_t at = first; names >= FEWEST_FOREACH && at < end; at++)
        take(sequence, FLAW_FOREACH, at, at == first ? end - 1 : first,
             shares_of(length_at(sequence, at), 0.3, 0.38, 0.52));
}

static void find_runs(struct sequence *sequence)
{
    for (ptrdiff_t at = 0; holds(sequence, at);) {
        ptrdiff_t end = run_end(sequence, at, is_foreach);
        if (end > at) {
            add_foreach(sequence, at, end);
        } else {
            end = run_end(sequence, at, is_fusible);
            for (ptrdiff_t first = at; first + 1 < end; first += MOST_FUSED)
                add_chain(sequence, first, (ptrdiff_t)min64(end, first + MOST_FUSED));
        }
        at = (ptrdiff_t)max64(end, at + 1);
    }
}

/* A copy in a chain is fused with it, or dropped: either fix takes its time. */
static void find_copies(const struct sequence *sequence)
{
    for (ptrdiff_t at = 0; holds(sequence, at); at++)
        if (facts_at(sequence, at)->kind == KIND_LAYOUT &&
            facts_at(sequence, at)->traits & TRAIT_EAGER)
            flaw_add(sequence->model, FLAW_COPY, op_at(sequence, at), NONE, estimate_of(0, 0, 0));
}

static void search(struct sequence *sequence)
{
    sequence->is_taken = memory_zeroed(sequence->ops.count, sizeof *sequence->is_taken);
    for (ptrdiff_t at = 0; holds(sequence, at); at++) {
        if (facts_at(sequence, at)->traits & TRAIT_SOFTMAX)
            find_attention(sequence, at);
        else if (facts_at(sequence, at)->traits & TRAIT_CONVERTS_CHANNELS)
            find_channels_first(sequence, at);
    }
    find_runs(sequence);
    find_copies(sequence);
    free(sequence->is_taken);
}

void chains_find_flaws(struct model *model)
{
    struct sequence sequence = {.model = model};
    for (size_t stream = 0; stream < model->trace->streams.count; stream++) {
        sequence.ops.count = 0;
        for (uint32_t op = model->streams[stream].first_op; op != NONE;
             op = model->ops[op].next_in_stream)
            if (trace_op_config_of(model->trace, op)->kind == OP_KERNEL)
                array_push(&sequence.ops, op);
        search(&sequence);
    }
    array_free(&sequence.ops);
}
