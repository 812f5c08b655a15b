#include "viewer-cli/model/frames.h"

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
    {.role = FRAME_OPTIMIZER, .file = "torch/optim/*"},
    {.role = FRAME_OPTIMIZER, .file = "torch/amp/*"},
    {.role = FRAME_GRAD_SCALER, .file = "torch/amp/grad_scaler.py", .function = "step"},
    {.role = FRAME_GENERATE, .file = "transformers/generation/utils.py", .function = "generate"},
    {.role = FRAME_COMPILED_PIECE, .file = "<eval_with_key>*"},
    {.role = FRAME_NONZERO, .function = "aten::nonzero"},

    {.role = FRAME_TORCH_COMPILER,
     .file = "torch/_dynamo/convert_frame.py",
     .function = "_compile"},
    {.role = FRAME_JAX_COMPILER, .file = "jax/_src/pjit.py", .function = "cache_miss"},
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
