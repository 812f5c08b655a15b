#include "viewer-cli/model/frames.h"

#include "base/prefix.h"

#include <ctype.h>
#include <fnmatch.h>

/* Patterns as the shell has them; one that is left out matches anything. A native frame's file is
 * its module, unless it has a line. */
static const struct frame_row {
    enum frame_role role;
    const char *file, *function;
} rows[] = {
    {.role = FRAME_FORWARD, .file = "torch/nn/modules/module.py", .function = "*call_impl"},
    {.role = FRAME_FORWARD, .file = "flax/*/module.py"},
    {.role = FRAME_FORWARD, .function = "nn.Module: *"},
    {.role = FRAME_FORWARD, .function = "forward"},
    {.role = FRAME_BACKWARD, .file = "torch/autograd/*", .function = "*backward"},
    {.role = FRAME_JAX_GRADIENT, .file = "jax/_src/api.py", .function = "*grad_f*"},
    {.role = FRAME_JAX_GRADIENT, .file = "optax/*", .function = "*update*"},
    {.role = FRAME_OPTIMIZER, .file = "torch/optim/*"},
    {.role = FRAME_OPTIMIZER, .file = "torch/amp/*"},
    {.role = FRAME_GRAD_SCALER, .file = "torch/amp/grad_scaler.py", .function = "step"},
    {.role = FRAME_GENERATE, .file = "transformers/generation/utils.py", .function = "generate"},
    {.role = FRAME_COMPILED_PIECE, .file = "<eval_with_key>*"},
    {.role = FRAME_RECURRENT, .file = "torch/nn/modules/rnn.py"},
    {.role = FRAME_RECURRENT, .function = "aten::_cudnn_rnn"},
    {.role = FRAME_TRAINER, .file = "*lightning*/trainer/trainer.py"},
    {.role = FRAME_TRAINER, .file = "transformers/trainer.py"},
    {.role = FRAME_NONZERO, .function = "aten::nonzero"},
    {.role = FRAME_NONZERO, .function = "at::_ops::nonzero::call"},

    {.role = FRAME_TORCH_COMPILER,
     .file = "torch/_dynamo/convert_frame.py",
     .function = "_compile"},
    {.role = FRAME_JAX_COMPILER, .file = "jax/_src/pjit.py", .function = "cache_miss"},
    {.role = FRAME_FIRST_RUN, .file = "jax/_src/interpreters/pxla.py", .function = "__call__"},
    {.role = FRAME_TRITON_COMPILER, .file = "triton/compiler/*"},
    {.role = FRAME_CUDNN_PLANNING, .function = "cudnnBackendFinalize*"},
    {.role = FRAME_CUDNN_PLANNING, .function = "cudnnFind*Algorithm*"},
    {.role = FRAME_CUDNN_PLANNING, .function = "cudnn_frontend::*[Bb]uild*"},
    {.role = FRAME_CUDNN_PLANNING, .function = "cudnn_frontend::*create_execution_plans*"},
    {.role = FRAME_CUDNN_PLANNING, .function = "cudnn_frontend::*check_support*"},
    {.role = FRAME_CUDNN_PLANNING, .file = "libcudnn*", .function = "*[Ff]inalize*"},
    {.role = FRAME_CUDNN_PLANNING, .file = "libcudnn_heuristic*"},
    {.role = FRAME_CUDNN_PLANNING, .file = "libnvrtc*"},

    {.role = FRAME_LOADER, .file = "torch/utils/data/dataloader.py"},
    {.role = FRAME_LOADER, .function = "enumerate(DataLoader)*"},
    {.role = FRAME_LOADER_WORKERS,
     .file = "torch/utils/data/dataloader.py",
     .function = "_get_iterator"},
    {.role = FRAME_LOADER_WORKERS,
     .file = "torch/utils/data/dataloader.py",
     .function = "_shutdown_workers"},
    {.role = FRAME_LOADER_WORKERS, .function = "*DataLoaderIter.__init__"},
    {.role = FRAME_LOADER_WAIT,
     .file = "torch/utils/data/dataloader.py",
     .function = "_try_get_data"},
    {.role = FRAME_CHECKPOINT, .file = "torch/serialization.py", .function = "save"},
    {.role = FRAME_CHECKPOINT, .file = "safetensors/*", .function = "save*"},
    {.role = FRAME_CHECKPOINT, .file = "*lightning*", .function = "save_checkpoint"},
    {.role = FRAME_CHECKPOINT, .file = "orbax/*"},
    {.role = FRAME_READS_FILE, .function = "*fread*"},
    {.role = FRAME_READS_FILE, .function = "read"},
    {.role = FRAME_READS_FILE, .function = "pread*"},
    {.role = FRAME_READS_FILE, .function = "*libc_*read*"},
    {.role = FRAME_READS_FILE, .function = "*istream*"},
    {.role = FRAME_WRITES_FILE, .file = "numpy/lib/*npyio*"},
    {.role = FRAME_WRITES_FILE, .file = "PIL/Image.py", .function = "save"},
    {.role = FRAME_WRITES_FILE, .file = "json/__init__.py", .function = "dump"},
    {.role = FRAME_WRITES_FILE, .file = "pandas/core/generic.py", .function = "to_*"},
    {.role = FRAME_WRITES_FILE, .function = "*fwrite*"},

    {.role = FRAME_QUEUE_WAIT, .file = "queue.py", .function = "get"},
    {.role = FRAME_QUEUE_WAIT, .file = "multiprocessing/queues.py", .function = "get"},
    {.role = FRAME_AWAITS_ANSWER, .file = "*dataloader*"},
    {.role = FRAME_AWAITS_ANSWER, .file = "multiprocessing/*"},
    {.role = FRAME_AWAITS_ANSWER, .file = "concurrent/futures/_base.py"},
    {.role = FRAME_AWAITS_ANSWER, .file = "subprocess.py"},
    {.role = FRAME_AWAITS_ANSWER, .file = "http/client.py"},
    {.role = FRAME_AWAITS_ANSWER, .file = "*/distributed/*"},
    {.role = FRAME_AWAITS_ANSWER, .file = "tensorflow/python/data/*"},
    {.role = FRAME_AWAITS_ANSWER, .file = "threading.py", .function = "join"},
    {.role = FRAME_AWAITS_ANSWER, .function = "*thread*join"},
    {.role = FRAME_AWAITS_ANSWER, .function = "*__future_base*"},

    {.role = FRAME_TORCH, .file = "torch/*"},
    {.role = FRAME_JAX, .file = "jax/*"},
    {.role = FRAME_JAX, .function = "np.asarray(jax.Array)"},
    {.role = FRAME_JAX_START, .file = "jax/_src/xla_bridge.py", .function = "_init_backend"},
    {.role = FRAME_JAX_JIT, .file = "jax/_src/pjit.py"},
    {.role = FRAME_CUPY, .file = "cupy/*"},
    {.role = FRAME_NUMBA, .file = "numba*"},
    {.role = FRAME_NUMBA_LAUNCH, .file = "numba*/cuda/dispatcher.py"},
    {.role = FRAME_IMPORT, .file = "*importlib*"},
};

unsigned frame_roles(const struct trace_frame *frame, unsigned wanted)
{
    const char *file = *frame->file ? frame->file : frame->module;
    unsigned roles = 0;
    for (const struct frame_row *row = rows; row < rows + COUNT_OF(rows); row++)
        if (row->role & wanted & ~roles &&
            (!row->function || fnmatch(row->function, frame->function, 0) == 0) &&
            (!row->file || fnmatch(row->file, file, 0) == 0))
            roles |= row->role;
    return roles;
}

/* The first row that fits counts. These patterns may use the shell's extensions, and an import's
 * operators and ranges have the empty file. */
static const struct kind_row {
    enum frame_kind kind;
    const char *file, *function;
} kind_rows[] = {
    {.kind = KIND_CLASS, .function = "nn.Module: *"},
    {.kind = KIND_NODE, .file = "", .function = "autograd::engine::evaluate_function: *"},
    {.kind = KIND_NODE, .file = "", .function = "+([A-Za-z0-9_])Backward?(s|[0-9])"},
    {.kind = KIND_NODE,
     .function = "torch::autograd::@(AccumulateGrad|CopySlices|CopyBackwards)?(::apply*)"},
    {.kind = KIND_NODE, .function = "torch::autograd::@(generated::*|CppNode*|PyNode)::apply"},
    {.kind = KIND_ORDINARY, .file = "", .function = "@(cub|thrust)::*"},
    {.kind = KIND_OPERATOR, .function = "at::_ops::*::@(call|redispatch)"},
    {.kind = KIND_OPERATOR, .file = "", .function = "@([a-z_]+([a-z0-9_])::|triton_)+([!: ])"},

    {.kind = KIND_PLUMBING,
     .function = "*(_)@(wrap?(per|ped)|inner|decorate?(d)|decorator|fn|func|new_func)"},
    {.kind = KIND_PLUMBING, .function = "@(*_@(wrapper|wrapped)|?(_)@(wrapped|decorate)_*)"},
    {.kind = KIND_PLUMBING, .function = "@(*call_impl|__torch_@(function|dispatch)__)"},
    {.kind = KIND_PLUMBING, .file = "@(contextlib.py|functools.py|*runpy*|wrapt/*|decorator.py)"},
    {.kind = KIND_PLUMBING,
     .file = "torch/@(_ops|_compile|_jit_internal|overrides|fx/*graph_module|_dynamo/eval_frame|"
             "_functorch/*aot_autograd*|autograd/function|utils/_contextlib).py"},
    {.kind = KIND_PLUMBING, .file = "@(flax/*/module.py|jax/_src/traceback_util.py)"},
    {.kind = KIND_PLUMBING, .file = "accelerate/*", .function = "@(?(new_)forward|__call__)"},
    {.kind = KIND_PLUMBING, .file = "transformers/modeling_layers.py", .function = "__call__"},
    {.kind = KIND_PLUMBING, .file = "*lightning*/trainer/call.py"},
    {.kind = KIND_PLUMBING, .file = "@(libpython*|python*([0-9.])|libtorch_python.so|libc10.so)"},
    {.kind = KIND_PLUMBING, .function = "@(c10|pybind11)::*"},

    {.kind = KIND_TOOLBOX, .file = "@(torch|jax?(lib)|cupy?(x)|numba*|numpy|scipy|triton|cuda)/*"},
    {.kind = KIND_TOOLBOX, .file = "@(tensorflow|warp|pycuda|*torchinductor_*)/*"},
    /* Python's own library, and code that was made from a string. */
    {.kind = KIND_TOOLBOX,
     .file = "@(<*|+([a-z_]).py|@(importlib|multiprocessing|concurrent|asyncio)/*)"},
};

enum frame_kind frame_kind(const struct trace_frame *frame)
{
    const char *file = *frame->file ? frame->file : frame->module;
    for (const struct kind_row *row = kind_rows;
         !frame->is_own && row < kind_rows + COUNT_OF(kind_rows); row++)
        if ((!row->file || fnmatch(row->file, file, FNM_EXTMATCH) == 0) &&
            (!row->function || fnmatch(row->function, frame->function, FNM_EXTMATCH) == 0))
            return row->kind;
    return KIND_ORDINARY;
}

/* PyTorch's generated code joins an operator and its overload with an underscore. Most overloads
 * begin with a capital, as in "add_Tensor", and the common others are listed. */
static int length_without_overload(const char *name, size_t length)
{
    static const char overload[] =
        "_@(dim|dims|int|out|dtype|dtype_layout|device|other|self|from|start|start_step|start_out|"
        "correction|dim_max|dim_min|stable|vec|input|grad_input|padding|using_ints)?(_[A-Z]*)";
    char *own = text_format("%.*s", (int)length, name);
    size_t at = 1;
    while (at < length && !(own[at] == '_' && (isupper((unsigned char)own[at + 1]) ||
                                               fnmatch(overload, own + at, FNM_EXTMATCH) == 0)))
        at++;
    free(own);
    return (int)min64((int64_t)at, (int64_t)length);
}

char *frame_plain_name(const char *function)
{
    if (skip_prefix(&function, "at::_ops::"))
        return text_format("aten::%.*s", length_without_overload(function, strcspn(function, ":")),
                           function);
    skip_prefix(&function, "nn.Module: ");
    skip_prefix(&function, "autograd::engine::evaluate_function: ");
    if (!skip_prefix(&function, "torch::autograd::"))
        return text_copy(function);
    skip_prefix(&function, "generated::");
    const char *end = strstr(function, "::apply");
    return text_format("%.*s", (int)(end ? (size_t)(end - function) : strlen(function)), function);
}

bool frames_have_role(const struct trace *trace, unsigned roles)
{
    array_each (frame, &trace->frames)
        if (frame_roles(frame, roles))
            return true;
    return false;
}

uint32_t *frames_under(const struct trace *trace, unsigned roles)
{
    uint32_t *under = indices_of_none(trace->frames.count);
    for (uint32_t at = 0; at < trace->frames.count; at++) {
        const struct trace_frame *frame = &trace->frames.items[at];
        under[at] = frame->parent == NONE ? NONE : under[frame->parent];
        if (under[at] == NONE && frame_roles(frame, roles))
            under[at] = at;
    }
    return under;
}

uint32_t frames_own(const struct trace *trace, uint32_t frame)
{
    while (frame != NONE && !trace->frames.items[frame].is_own)
        frame = trace->frames.items[frame].parent;
    return frame;
}

bool frames_have_python(const struct trace *trace)
{
    array_each (frame, &trace->frames)
        if (frame_is_python(frame))
            return true;
    return false;
}

uint32_t frames_python(const struct trace *trace, uint32_t frame)
{
    while (frame != NONE && !frame_is_python(&trace->frames.items[frame]))
        frame = trace->frames.items[frame].parent;
    return frame;
}
