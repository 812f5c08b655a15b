#include "viewer-cli/analysis/waits/kernel_fixes.h"

#include "viewer-cli/model/flaws/clocks.h"
#include "viewer-cli/model/flaws/products.h"
#include "viewer-cli/model/flaws/slow_kernels.h"

#include <fnmatch.h>

/* Choices: a share of the memory's bandwidth, and the FLOPs of a product of 8 x 8 x 8. */
#define MOVES_LITTLE 0.01
#define TINY_FLOPS 1024

#define TF32_ROUNDS "allow TF32, which rounds the inputs from 23 bits of mantissa to 10: "

static void fit_to_tf32(struct fix *fix, const struct advisor *advisor, const struct model *model)
{
    bool convolves = model_kernel(model, fix->wait.op)->kind == KIND_CONVOLUTION;
    if (advisor->may_name_torch && convolves) {
        fix->words = TF32_ROUNDS "leave torch.backends.cudnn.allow_tf32 on, and call "
                                 "torch.set_float32_matmul_precision(\"high\")";
    } else if (advisor->may_name_torch) {
        fix->setting = "TORCH_ALLOW_TF32_CUBLAS_OVERRIDE=1";
    } else if (advisor->roles & FRAME_JAX) {
        fix->words =
            TF32_ROUNDS "do not ask for the precision \"highest\" or \"float32\", in these "
                        "calls or in jax_default_matmul_precision";
    } else if (advisor->roles & FRAME_CUPY) {
        fix->words = TF32_ROUNDS "set CUPY_TF32=1";
        fix->setting = "CUPY_TF32=1";
    } else if (convolves) {
        fix->words = TF32_ROUNDS "give the convolution CUDNN_TENSOR_OP_MATH, not CUDNN_FMA_MATH";
    }
    if (trace_setting_of(model->trace, trace_stream_of(model->trace, fix->wait.op)->process,
                         "NVIDIA_TF32_OVERRIDE")) {
        fix->condition = "unset NVIDIA_TF32_OVERRIDE, and ";
        fix->setting = NULL;
    }
}

static void fit_to_alignment(struct fix *fix, const struct model *model)
{
    int64_t sizes[3];
    if (trace_op_config_of(model->trace, fix->wait.op)->work.kind &&
        !product_odd_sizes(model, fix->wait.op, sizes))
        fix->words = "its sizes are aligned, so an operand is a slice that is not: make it begin, "
                     "and its rows lie apart, at multiples of 16 bytes, as in a copy of its own";
}

/* Operations are in order of their starts. */
static bool runs_beside_others(const struct model *model, uint32_t op)
{
    const struct trace *trace = model->trace;
    for (uint32_t other = 0;
         other < trace->ops.count && trace->ops.items[other].start_ns < trace->ops.items[op].end_ns;
         other++)
        if (other != op && model_computes(model, other) &&
            model_device_of(model, other) == model_device_of(model, op) &&
            trace->ops.items[other].end_ns > trace->ops.items[op].start_ns)
            return true;
    return false;
}

/* Atomics after a barrier are presumably each block's one result. */
static void fit_to_own_kernel(struct fix *fix, const struct model *model)
{
    const struct trace_op_config *op_config = trace_op_config_of(model->trace, fix->wait.op);
    uint32_t flags = op_config->function_flags;
    struct rates rates = rates_of_op(model, fix->wait.op);
    bool moves_little = rates_of_peak(&rates) < MOVES_LITTLE;
    if (flags & FUNCTION_WIDENS_FLOATS)
        fix->condition = "unless it needs the precision, keep its arithmetic in floats: write 0.5f "
                         "for 0.5, and call expf for exp. Then ";
    else if (launch_has_few_warps(model->trace, op_config, model_footprint(model, fix->wait.op)) &&
             !runs_beside_others(model, fix->wait.op))
        fix->condition = "its threads fill at most a quarter of the GPU: if its work can be split "
                         "further, launch more, with less for each. Then ";
    else if (flags & FUNCTION_USES_LOCAL_MEMORY)
        fix->condition = "if its local memory is used in a loop, keep that in registers: index "
                         "arrays with constants, and allow more registers. Then ";
    else if (flags & FUNCTION_USES_ATOMICS && !(flags & FUNCTION_USES_BARRIERS))
        fix->condition = "if many threads' atomics hit the same addresses, combine them within "
                         "each block first. Then ";
    else if (model_kernel(model, fix->wait.op)->kind == KIND_MATMUL)
        fix->condition = "if it is a matrix product, call cuBLAS, or coalesce its loads and tile "
                         "it through shared memory. Otherwise ";
    else if (flags & FUNCTION_USES_DOUBLES && moves_little)
        fix->condition = "it has little to move, and computes in doubles: use floats if their "
                         "precision will do. Otherwise ";
    else if (rates_limit(&rates) && !op_config->static_shared_bytes &&
             !op_config->dynamic_shared_bytes)
        fix->condition = "check that neighbouring threads touch neighbouring addresses, and keep "
                         "what is read again in registers or shared memory. Then ";
}

static void fit_to_stalls(struct fix *fix, const struct diagnosis *diagnosis)
{
    const char *help = reason_info(diagnosis->reason)->help;
    fix->words = help ? help
                      : "its stalls show no fix; count with ncu --set full -c 1 -k regex:{op_word} "
                        "YOUR_COMMAND";
}

static void fit_to_shape(struct fix *fix, const struct trace_work *work)
{
    fix->words =
        work->kind == WORK_MATMUL && work->batch > 1 && work->flops / work->batch <= TINY_FLOPS
            ? "each of these products is too small for the library's tiles: write them as "
              "an elementwise product and a sum, which a compiler can also fuse"
            : "the library is slow on this shape: give each call more work, by batching "
              "several or with larger sizes, or use a narrower type if its precision will "
              "do";
}

static void fit_to_few_blocks(struct fix *fix, const struct trace *trace)
{
    uint32_t name = trace_op_config_of(trace, fix->wait.op)->name;
    if (name != NONE && fnmatch("*cudnn::bn_*_1C11_*", trace->names.items[name].text, 0) == 0)
        fix->words = "in this layout, cuDNN's batch norm has one block for each channel, whatever "
                     "the batch: put the channels last (memory_format=torch.channels_last in "
                     "PyTorch)";
}

static void fit_to_clocks(struct fix *fix, const struct model *model)
{
    const struct trace_device *device =
        &model->trace->devices.items[model_device_of(model, fix->wait.op)];
    if (!(clocks_reading_of(model, fix->wait.op)->throttle_reasons &
          (THROTTLE_HEAT | THROTTLE_BRAKE)) &&
        device->power_limit_w < device->default_power_limit_w)
        fix->words = "ask the machine's administrator whether its power limit may go back to the "
                     "default";
}

void fix_fit_to_flaw(struct fix *fix, const struct advisor *advisor, const struct model *model)
{
    bool is_torch = advisor->may_name_torch;
    const struct trace_op_config *op_config = trace_op_config_of(model->trace, fix->wait.op);
    switch (fix->wait.flaw) {
    case FLAW_NO_TF32:
        fit_to_tf32(fix, advisor, model);
        break;
    case FLAW_NO_HALF:
        fix->words = is_torch
                         ? "run the forward pass under torch.autocast, which rounds the inputs "
                           "from 23 bits of mantissa to 10 in float16, or 7 in bfloat16; "
                           "float16 needs a GradScaler"
                         : "give the products 16-bit inputs, which have 10 bits of mantissa in "
                           "FP16, or 7 in BF16, in place of 23; keep the sums in FP32";
        break;
    case FLAW_MISALIGNED:
        fit_to_alignment(fix, model);
        break;
    case FLAW_COPY:
        fix->words = "if the next operation can take the tensor as it is, drop this copy or cast; "
                     "otherwise keep the tensor in the type and layout that it needs";
        break;
    case FLAW_CHAIN:
        if (!is_torch && advisor->roles & FRAME_CUPY)
            fix->words = "fuse these operations with @cupy.fuse(), or write them as one "
                         "cupy.ElementwiseKernel";
        break;
    case FLAW_WRITTEN_ATTENTION:
        fix->words = is_torch
                         ? "unless the attention weights themselves are needed, call "
                           "torch.nn.functional.scaled_dot_product_attention; in transformers, "
                           "pass attn_implementation=\"sdpa\". Rounding differs"
                         : "unless the attention weights themselves are needed, call a fused "
                           "attention, such as cuDNN's. Rounding differs";
        break;
    case FLAW_FOREACH:
        fix->words = "pass fused=True to the optimizer, as Adam, AdamW and SGD take it";
        break;
    case FLAW_SMALL_BLOCK:
        if (op_config->static_shared_bytes || op_config->dynamic_shared_bytes ||
            op_config->function_flags & FUNCTION_USES_BARRIERS)
            fix->remark = ". Its threads work together, so its tiles must grow too, or each block "
                          "must take several";
        break;
    case FLAW_FEW_BLOCKS:
        fit_to_few_blocks(fix, model->trace);
        break;
    case FLAW_LAST_WAVE:
        fix->words = "spread its work evenly over the {wave} blocks that fit at once, with a loop "
                     "in each; or split it into many smaller blocks";
        break;
    case FLAW_OWN_KERNEL:
    case FLAW_STALLED:
        if (diagnosis_of_op(model, fix->wait.op))
            fit_to_stalls(fix, diagnosis_of_op(model, fix->wait.op));
        else
            fit_to_own_kernel(fix, model);
        break;
    case FLAW_SLOW_SHAPE:
        fit_to_shape(fix, &op_config->work);
        break;
    case FLAW_THROTTLED:
        fit_to_clocks(fix, model);
        break;
    case FLAW_CHANNELS_FIRST:
    case FLAW_NONE:
    case FLAW_COUNT:
        break;
    }
}
