#include "base/kernel_kinds.h"

#include "base/array.h"
#include "base/demangle.h"
#include "base/memory.h"

#include <stdlib.h>
#include <string.h>

/* Parts of a name, in any case. The first row that fits counts: a convolution's name often holds
 * "gemm", and that of a copy "elementwise". */
static const struct {
    enum kernel_kind kind;
    const char *const *parts;
} rows[] = {
#define ROW(row_kind, ...)                                 \
    {                                                      \
        .kind = (row_kind), .parts = (const char *const[]) \
        {                                                  \
            __VA_ARGS__, NULL                              \
        }                                                  \
    }
    ROW(KIND_ELEMENTWISE, "triton_poi_"),
    ROW(KIND_REDUCTION, "triton_red_", "triton_per_"),
    ROW(KIND_ATTENTION, "flash_fwd", "flash_bwd", "flashattn", "fmha", "sdpa", "attention",
        "attn_fwd"),
    ROW(KIND_LAYOUT, "nchwToNhwc", "nhwcToNchw", "transpose", "direct_copy_kernel",
        "16_copy_kernel", "CatArrayBatchedCopy", "cupy_copy", "tensorTransform", "concatenate"),
    ROW(KIND_CONVOLUTION, "fprop", "dgrad", "wgrad", "convol", "conv1d", "conv2d", "conv3d",
        "conv_depthwise", "grouped_conv", "scudnn", "hcudnn", "winograd", "im2col", "col2im",
        "igemm_fwd", "igemm_bwd", "igemm_wrw"),
    ROW(KIND_MATMUL, "gemm", "gemv", "nvjet", "matmul", "Cijk_", "bmm_", "splitKreduce"),
    ROW(KIND_ELEMENTWISE, "elementwise", "multi_tensor_apply", "fused_dropout", "act_and_mul",
        "vectorized_gather", "indexSelect", "roll_cuda_kernel", "upsample_", "_pad2d_"),
    ROW(KIND_REDUCTION, "reduce", "reduction", "softmax", "layer_norm", "layernorm", "batch_norm",
        "group_norm", "rms_norm", "rmsnorm", "cudnn::bn_", "batchnorm", "GammaBeta",
        "RowwiseMoments", "cupy_sum", "cupy_cub_", "max_pool", "avg_pool"),
    /* CuPy's ufuncs have their types after two underscores. */
    ROW(KIND_ELEMENTWISE, "__float16_", "__float32_", "__float64_", "__float_float", "__int32_",
        "__int64_", "__complex"),
#undef ROW
};

enum kernel_kind kernel_kind_of(const char *name)
{
    /* A kernel's parameters say nothing of its work. */
    char *own = text_format("%.*s", (int)signature_name_length(name), name);
    enum kernel_kind kind = KIND_OTHER;
    for (size_t row = 0; kind == KIND_OTHER && row < COUNT_OF(rows); row++)
        for (const char *const *part = rows[row].parts; *part; part++)
            kind = strcasestr(own, *part) ? rows[row].kind : kind;
    free(own);
    return kind;
}

const char *kernel_kind_name(enum kernel_kind kind)
{
    static const char *const names[KIND_COUNT] = {
        "matmul", "convolution", "attention", "elementwise", "reduction", "layout", "other"};
    return names[kind];
}
