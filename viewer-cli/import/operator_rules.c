/* The places are those of native_functions.yaml in PyTorch 2.10. */
#include "viewer-cli/import/operator_rules.h"

#include "base/array.h"
#include "base/kernel_traits.h"
#include "base/prefix.h"
#include "viewer-cli/import/operator_products.h"
#include "viewer-cli/import/operator_streams.h"

#include <fnmatch.h>

#define BIT(place) (1U << (place))

#define PRODUCT(pattern, ...)                                \
    {                                                        \
        .names = (pattern), .kind = WORK_MATMUL, __VA_ARGS__ \
    }
#define CONVOLUTION(pattern, ...)                                                                 \
    {                                                                                             \
        .names = (pattern), .kind = WORK_CONVOLUTION, .measure = measure_convolution, __VA_ARGS__ \
    }
#define ATTENTION(pattern, ...)                                                               \
    {                                                                                         \
        .names = (pattern), .kind = WORK_ATTENTION, .measure = measure_attention, __VA_ARGS__ \
    }
#define STREAM(pattern, function, its_operands, its_places, ...)           \
    {                                                                      \
        .names = (pattern), .kind = WORK_STREAMING, .measure = (function), \
        .operands = (its_operands), .places = (its_places), __VA_ARGS__    \
    }

/* Each of these also has a form that ends in "_", and updates its first operand. */
#define ELEMENTWISE(choices, its_operands, its_places)                         \
    STREAM("@(" choices ")", measure_elementwise, its_operands, its_places, ), \
        STREAM("@(" choices ")_", measure_update, its_operands, its_places, )

static const struct operator_rule rules[] = {
    PRODUCT("@(mm|bmm|mv|_int_mm)", .measure = measure_product, .places = 2),
    PRODUCT("@(addmm|baddbmm|addmv)?(_)", .measure = measure_product, .first = 1, .places = 5),
    PRODUCT("_addmm_activation", .measure = measure_product, .first = 1, .places = 6),
    PRODUCT("_scaled_mm", .measure = measure_scaled_product),

    /* Those of cuDNN, MIOpen and PyTorch's own kernels run inside these. */
    CONVOLUTION("?(_)convolution", .first = 0),
    CONVOLUTION("convolution_backward", .first = 1, .is_backward = true),

    ATTENTION("_scaled_dot_product_flash_attention", .causal = 4, .is_flash = true),
    ATTENTION("_scaled_dot_product_@(efficient|cudnn)_attention", .causal = 6, .bias = 3),
    ATTENTION("_scaled_dot_product_flash_attention_backward", .first = 1, .causal = 11,
              .is_backward = true, .is_flash = true),
    ATTENTION("_scaled_dot_product_efficient_attention_backward", .first = 1, .causal = 11,
              .bias = 4, .is_backward = true),
    ATTENTION("_scaled_dot_product_cudnn_attention_backward", .first = 1, .causal = 14, .bias = 8,
              .is_backward = true),
    /* Packed sequences, windows and a cache's lengths hide how much of the tensors is used. */
    ATTENTION("_flash_attention_forward", .causal = 8,
              .absent = BIT(3) | BIT(4) | BIT(11) | BIT(12) | BIT(13) | BIT(15), .is_flash = true,
              .has_heads_third = true),
    ATTENTION("_flash_attention_backward", .first = 1, .causal = 11,
              .absent = BIT(6) | BIT(7) | BIT(15) | BIT(16), .is_backward = true, .is_flash = true,
              .has_heads_third = true),

    ELEMENTWISE(
        "abs|neg|sgn|sign|sqrt|rsqrt|reciprocal|exp|exp2|expm1|log|log2|log10|log1p|sin|cos|tan|"
        "tanh|erf|sigmoid|silu|mish|relu|hardswish|hardsigmoid|floor|ceil|trunc",
        1, 1),
    ELEMENTWISE("gelu|leaky_relu|logit", 1, 2),
    ELEMENTWISE("threshold|hardtanh|softplus", 1, 3),
    ELEMENTWISE("elu|nan_to_num", 1, 4),
    ELEMENTWISE("mul|div|pow|maximum|minimum|clamp_min|clamp_max|"
                "@(tanh|sigmoid|silu|mish|hardswish|hardsigmoid)_backward",
                2, 2),
    ELEMENTWISE("add|sub|masked_fill|@(gelu|threshold|logit|native_dropout)_backward", 2, 3),
    ELEMENTWISE("@(leaky_relu|hardtanh|softplus)_backward", 2, 4),
    ELEMENTWISE("where|lerp|clamp", 3, 3),
    ELEMENTWISE("addcmul|addcdiv", 3, 4),
    STREAM("@(eq|ne|lt|le|gt|ge|logical_and|logical_or)", measure_comparison, 2, 2, ),
    STREAM("@(copy_|fill_)", measure_copy, 2, 3, ),
    STREAM("cat", measure_concatenation, 1, 2, ),
    STREAM("native_dropout", measure_dropout, 1, 3, ),
    STREAM("@(sum|mean)", measure_reduction, 1, 4, ),
    STREAM("?(_log)_softmax", measure_softmax, 1, 3, ),
    STREAM("?(_log)_softmax_backward_data", measure_softmax, 2, 4, .is_backward = true),
    STREAM("native_layer_norm", measure_layer_norm, 4, 5, .bias = 3),
    STREAM("_fused_rms_norm", measure_layer_norm, 3, 4, ),
    STREAM("@(cudnn|miopen)_batch_norm", measure_norm, 5, 8, ),
    /* Other kernels make the statistics. */
    STREAM("native_batch_norm", measure_norm, 5, 8, .kernel = "transform_input"),
    STREAM("@(native|cudnn|miopen)_batch_norm_backward", measure_norm, 7, 10, .is_backward = true),
    /* A second kernel makes the gradients of the weight and the bias. */
    STREAM("@(native_layer|_fused_rms)_norm_backward", measure_norm, 6, 8, .is_backward = true,
           .kernel = "layer_norm_grad_input"),
};

const struct operator_rule *operator_rule_of(const char *name)
{
    if (!skip_prefix(&name, "aten::"))
        return NULL;
    for (size_t i = 0; i < COUNT_OF(rules); i++)
        if (fnmatch(rules[i].names, name, FNM_EXTMATCH) == 0)
            return &rules[i];
    return NULL;
}

/* Some releases leave the inputs of an earlier operator in front of the right ones. */
bool operator_measure(const struct operator_rule *rule, const char *lists, const char *kernel,
                      struct operator_work *work)
{
    struct operator_inputs inputs;
    *work = (struct operator_work){0};
    if (!operator_inputs_parse(&inputs, lists) || (rule->places && inputs.count > rule->places + 1))
        return false;
    for (int place = 0; place < inputs.count; place++)
        if (rule->absent & BIT(place) && inputs.of[place].is_given)
            return false;
    if (!rule->measure(rule, &inputs, kernel, work))
        return false;
    if (work->sizes.type == NUMBER_FP32 && work->sizes.flops &&
        kernel_traits_of(kernel) & TRAIT_TF32)
        work->sizes.type = NUMBER_TF32;
    return true;
}
