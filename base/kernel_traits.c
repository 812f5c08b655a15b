#include "base/kernel_traits.h"

#include "base/array.h"

#include <stdbool.h>
#include <string.h>

#define PARTS(...) ((const char *const[]){__VA_ARGS__, NULL})

/* A name has the traits of each row of which it holds any part in `any`, any in `also` and none in
 * `unless`. The last two may be missing. */
static const struct {
    unsigned traits;
    const char *const *any, *const *also, *const *unless;
} rows[] = {
    {.traits = TRAIT_OF_LIBRARY | TRAIT_EAGER,
     .any = PARTS("at::native::", "at_cuda_detail::", "cupy_", "softmax_warp_")},
    {.traits = TRAIT_OF_LIBRARY,
     .any = PARTS("cutlass", "cudnn", "cublas", "nvjet", "xmma", "Cijk_", "miopen", "MIOpen",
                  "fmha", "flash::", "flash_fwd", "flash_bwd", "flashinfer",
                  "vllm::", "cub::", "cusparse", "cusolver", "gen_sequenced", "gen_mt", "gen_quasi",
                  "generate_seed_", "_fft", "magma", "nccl", "triton_", "_fusion", "fusion_",
                  "wrapped_", "Eigen::", "tensorflow::", "volta_", "turing_", "ampere_", "maxwell_",
                  "gemv2", "gemvx", "gemvN", "gemmSN", "gemmk1", "splitKreduce", "_convolve_",
                  "_engine", "nchwToNhwc", "nhwcToNchw", "xla::")},
    {.traits = TRAIT_OF_LIBRARY, .any = PARTS("thrust::"), .unless = PARTS("::complex<")},
    {.traits = TRAIT_MANY_TENSORS, .any = PARTS("multi_tensor_apply_kernel")},
    {.traits = TRAIT_FOREACH,
     .any = PARTS("multi_tensor_apply_kernel"),
     .also = PARTS("at::native::"),
     .unless = PARTS("Fused", "LpNorm", "amp_", "Copy<")},
    {.traits = TRAIT_PLAIN_FP32,
     .any = PARTS("simt_sgemm", "f32f32_f32f32_f32", "volta_sgemm", "ampere_sgemm", "_scudnn",
                  "_convolve_sgemm"),
     .unless = PARTS("tf32", "__half", "bfloat16")},
    {.traits = TRAIT_TF32, .any = PARTS("tf32", "tensorop_s1688", "tfloat32", "xf32", "_S_MX_")},
    {.traits = TRAIT_HALF,
     .any =
         PARTS("f16", "__half", "Half", "bfloat16", "BFloat16", "_h1688", "_h16816", "_h161616")},
    {.traits = TRAIT_MISALIGNED,
     .any = PARTS("_align1", "_align2"),
     .also = PARTS("tensorop"),
     .unless = PARTS("_align16", "_d884", "_z884", "_c1688", "fprop", "grad")},
    {.traits = TRAIT_MISALIGNED,
     .any = PARTS("_align4"),
     .also = PARTS("tensorop_f16", "tensorop_bf16", "tensorop_h"),
     .unless = PARTS("fprop", "grad")},
    {.traits = TRAIT_LOADS_2_BYTES,
     .any = PARTS("_align1"),
     .also = PARTS("tensorop_f16", "tensorop_bf16", "tensorop_h"),
     .unless = PARTS("_align16")},
    {.traits = TRAIT_CONVERTS_CHANNELS, .any = PARTS("nchwToNhwc", "nhwcToNchw")},
    {.traits = TRAIT_CHANNELS_FIRST,
     .any = PARTS("_1C11_", "max_pool_forward_nchw", "max_pool_backward_nchw")},
    {.traits = TRAIT_SOFTMAX,
     .any = PARTS("cunn_SoftMax", "softmax_warp_"),
     .unless = PARTS("LogSoftMax", ", true, false>")},
    {.traits = TRAIT_BACKWARD, .any = PARTS("Backward", "backward")},
    {.traits = TRAIT_MATRIX_VECTOR, .any = PARTS("gemv")},
    {.traits = TRAIT_HIDES_BATCH, .any = PARTS("nvjet", "sm90_xmma", "Cijk_")},
    {.traits = TRAIT_TF32, .any = PARTS("nvjet"), .also = PARTS("_sss_")},
    {.traits = TRAIT_ASSISTS,
     .any = PARTS("splitKreduce", "split_k_kernel", "ReduceSplitK", "reduce_wgrad", "_nhwc_reduce",
                  "workspace_kernel", "OffsetsKernel", "scalePackedTensor", "scaleTensor",
                  "convertTensor", "AddPadding", "Folding", "SliceCKernel", "im2col", "col2im",
                  "Im2d2Col", "Col2Im", "SubTensorOp", "epilogue::impl", "scal_kernel",
                  "scal_64addr", "dot_do_o", "convert_dq", "clear_dkv", "splitkv_combine",
                  "fmha_reduce_head", "bwd_preprocess")},
    {.traits = TRAIT_ASSISTS, .any = PARTS("Cijk_"), .unless = PARTS("Cijk_A")},
    {.traits = TRAIT_SAVES_ARITHMETIC, .any = PARTS("winograd", "Winograd", "fft", "Sp3AsmConv")},
};

static bool holds_any(const char *name, const char *const *parts)
{
    for (; parts && *parts; parts++)
        if (strstr(name, *parts))
            return true;
    return false;
}

unsigned kernel_traits_of(const char *name)
{
    unsigned traits = 0;
    for (size_t row = 0; row < COUNT_OF(rows); row++)
        if (holds_any(name, rows[row].any) &&
            (!rows[row].also || holds_any(name, rows[row].also)) &&
            !holds_any(name, rows[row].unless))
            traits |= rows[row].traits;
    return traits;
}
