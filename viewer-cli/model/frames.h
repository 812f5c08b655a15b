/* What ktrace knows of libraries' code: the roles that a frame can have. */
#pragma once

#include "base/map.h"
#include "schema/trace.h"

enum frame_role {
    /* Running a model. */
    FRAME_FORWARD = 1 << 0,
    FRAME_BACKWARD = 1 << 1,
    FRAME_OPTIMIZER = 1 << 2,
    FRAME_GRAD_SCALER = 1 << 3,
    FRAME_GENERATE = 1 << 4,
    FRAME_COMPILED_PIECE = 1 << 5,
    FRAME_NONZERO = 1 << 6,
    FRAME_RECURRENT = 1 << 26,
    FRAME_TRAINER = 1 << 27,      /* a library's own training loop */
    FRAME_JAX_GRADIENT = 1 << 30, /* traces a backward pass, or an update of the weights */
    /* Compiling it. */
    FRAME_TORCH_COMPILER = 1 << 7,
    FRAME_JAX_COMPILER = 1 << 8,
    FRAME_TRITON_COMPILER = 1 << 9,
    FRAME_FIRST_RUN = 1 << 28, /* under a compiler: runs what that has just built */
    FRAME_COMPILER = FRAME_TORCH_COMPILER | FRAME_JAX_COMPILER | FRAME_TRITON_COMPILER,
    /* Data and files. */
    FRAME_LOADER = 1 << 10,
    FRAME_LOADER_WORKERS = 1 << 11, /* starts or ends them */
    FRAME_LOADER_WAIT = 1 << 12,    /* for a batch from them */
    FRAME_CHECKPOINT = 1 << 13,
    FRAME_READS_FILE = 1 << 14,
    FRAME_WRITES_FILE = 1 << 15,
    /* Waiting. */
    FRAME_QUEUE_WAIT = 1 << 16,
    FRAME_AWAITS_ANSWER = 1 << 17, /* for something that the program has asked for */
    /* Whose code it is. */
    FRAME_TORCH = 1 << 18,
    FRAME_JAX = 1 << 19,
    FRAME_JAX_JIT = 1 << 20,
    FRAME_JAX_START = 1 << 29, /* of its backend */
    FRAME_CUPY = 1 << 21,
    FRAME_NUMBA = 1 << 22,
    FRAME_NUMBA_LAUNCH = 1 << 23,
    FRAME_IMPORT = 1 << 24,
    FRAME_FRAMEWORK = FRAME_TORCH | FRAME_JAX | FRAME_CUPY | FRAME_NUMBA | FRAME_IMPORT,
    /* Native code in which cuDNN builds a plan or a graph, or NVRTC compiles. */
    FRAME_CUDNN_PLANNING = 1 << 25,
};

/* Those of the `wanted` roles that the frame itself has. */
unsigned frame_roles(const struct trace_frame *frame, unsigned wanted);

/* What a frame is worth as the name of a place. */
enum frame_kind {
    KIND_ORDINARY,
    KIND_PLUMBING, /* only passes a call on */
    KIND_TOOLBOX,  /* a building block: people name it, but not the lines inside it */
    KIND_OPERATOR, /* of PyTorch */
    KIND_NODE,     /* of autograd */
    KIND_CLASS,    /* an import's mark that a module of some class was called */
};

/* The user's own frames are all ordinary. */
enum frame_kind frame_kind(const struct trace_frame *frame);

/* Returns a new string: the name that PyTorch's own tools give an operator, a node or a class.
 * "at::_ops::add_Tensor::call" becomes "aten::add". */
char *frame_plain_name(const char *function);

/* Whether any frame of the trace has one of the roles. */
bool frames_have_role(const struct trace *trace, unsigned roles);

/* Returns a new array by frame: the outermost of its stack that has any of the roles, or NONE. */
uint32_t *frames_under(const struct trace *trace, unsigned roles);

/* The innermost frame of a stack that is the user's own, or NONE. `frame` may be NONE. */
uint32_t frames_own(const struct trace *trace, uint32_t frame);

/* Likewise for Python's. */
uint32_t frames_python(const struct trace *trace, uint32_t frame);

static inline bool frame_is_python(const struct trace_frame *frame)
{
    return *frame->file && !*frame->module;
}

bool frames_have_python(const struct trace *trace);

static inline struct trace_site frame_as_site(const struct trace_frame *frame)
{
    return (struct trace_site){.function = frame->function,
                               .file = frame->file,
                               .module = frame->module,
                               .source = "",
                               .via = "",
                               .line = frame->line,
                               .offset = frame->offset};
}

/* Its `function` is NULL for NONE. */
static inline struct trace_site site_of_frame(const struct trace *trace, uint32_t frame)
{
    return frame == NONE ? (struct trace_site){0} : frame_as_site(&trace->frames.items[frame]);
}
