#include "viewer-cli/analysis/waits/advice_rows.h"

#define HOST CAUSE_BIT(CAUSE_HOST_BUSY)
#define LAUNCHES CAUSE_BIT(CAUSE_LAUNCH_BOUND)
#define WAITS \
    (CAUSE_BIT(CAUSE_HOST_SYNC) | CAUSE_BIT(CAUSE_PAGEABLE_COPY) | CAUSE_BIT(CAUSE_BLOCKING_COPY))
#define REBUILDS CAUSE_BIT(CAUSE_RECOMPILES)
#define COMPILES (HOST | LAUNCHES | REBUILDS | CAUSE_BIT(CAUSE_SLOW_CALL))
#define STATE(state) (1U << (state))

static const char nonzero_kernel[] = "*at_cuda_detail*DeviceSelect*";
#define MORE_WORKERS(and_more)                                                                \
    "give the DataLoader more workers" and_more                                               \
    ", if its dataset uses no GPU; an IterableDataset "                                       \
    "must then split its data by get_worker_info(), or each worker repeats it all. For many " \
    "short epochs on an unchanging dataset, add persistent_workers=True, which can slow the exit"
static const char more_workers[] = MORE_WORKERS(" and pin_memory=True");
static const char only_more_workers[] = MORE_WORKERS("");
static const char files_aside[] =
    "leave the files to another thread, with its own copy of the data, while the GPU works";

static const struct advice small_loader = {
    .roles = FRAME_LOADER,
    .effect = FIX_TRIMS,
    .help = "loading takes too little of a step for workers to repay their own cost: prepare the "
            "batches once beforehand, if they fit in memory and need no fresh randomness"};
static const struct advice crowded_loader = {
    .roles = FRAME_LOADER,
    .effect = FIX_TRIMS,
    .help = "no core is free for more DataLoader workers: give the job more cores, or prepare the "
            "data once beforehand"};

const struct advice advice_rows[] = {
    {.causes = HOST | LAUNCHES,
     .states = STATE(THREAD_GIL),
     .effect = FIX_REMOVES,
     .help = "move that Python code to another process: it holds the interpreter lock"},
    {.causes = HOST | LAUNCHES,
     .states = STATE(THREAD_GC),
     .has_no_line = true,
     .effect = FIX_REMOVES,
     .help = "call gc.freeze() once set-up is done, so that collections pass over what lives long"},
    {.causes = HOST | LAUNCHES,
     .states = STATE(THREAD_DESCHEDULED),
     .has_no_line = true,
     .help = "the thread was ready and had no CPU: give the job more cores, or run less beside it"},
    {.causes = HOST | LAUNCHES,
     .roles = FRAME_LOADER_WORKERS,
     .effect = FIX_REMOVES,
     .help = more_workers,
     .help_if_pinned = only_more_workers,
     .if_small = &small_loader,
     .without_cores = &crowded_loader},
    {.causes = HOST | LAUNCHES,
     .roles = FRAME_LOADER_WAIT,
     .effect = FIX_REMOVES,
     .help = more_workers,
     .help_if_pinned = only_more_workers,
     .without_cores = &crowded_loader},
    {.causes = HOST | LAUNCHES,
     .roles = FRAME_LOADER,
     .effect = FIX_REMOVES,
     .help = more_workers,
     .help_if_pinned = only_more_workers,
     .if_small = &small_loader,
     .without_cores = &crowded_loader},
    {.causes = HOST | LAUNCHES | WAITS,
     .roles = FRAME_CHECKPOINT,
     .program_roles = FRAME_BACKWARD | FRAME_OPTIMIZER | FRAME_JAX,
     .effect = FIX_SKIPS,
     .help = "save checkpoints far less often, if you can afford to redo the work between two"},
    {.causes = REBUILDS,
     .kernel = "*cudnn*@(sdpa|fusion::)*",
     .effect = FIX_REMOVES,
     .help = "cuDNN builds its attention anew for each length: turn that back end off with "
             "torch.backends.cuda.enable_cudnn_sdp(False), or pad to a few fixed lengths",
     .setting = "TORCH_CUDNN_SDPA_DEPRIORITIZED=1"},
    {.causes = REBUILDS,
     .kernel = "*@(fprop|convol|scudnn)*",
     .effect = FIX_REMOVES,
     .help =
         "cuDNN plans its convolutions anew for each shape, and with cudnn.benchmark also times "
         "them: pad the inputs to a few fixed shapes, and mask the padding out"},
    {.causes = COMPILES,
     .roles = FRAME_TORCH_COMPILER,
     .effect = FIX_REMOVES,
     .help =
         "if torch.compile compiles more than once, keep shapes and Python values fixed, or pass "
         "dynamic=True; TORCH_LOGS=recompiles says what changed"},
    {.causes = REBUILDS,
     .roles = FRAME_TRITON_COMPILER,
     .effect = FIX_REMOVES,
     .help = "Triton compiles for each new value of a constexpr: pass what varies as an ordinary "
             "argument, or round it up to a few values"},
    {.causes = COMPILES & ~REBUILDS,
     .roles = FRAME_JAX_COMPILER,
     .effect = FIX_TRIMS,
     .help = "JAX compiles here at the first use of each shape: to keep that from one run to the "
             "next, set jax_compilation_cache_dir"},
    {.causes = REBUILDS,
     .roles = FRAME_JAX_COMPILER,
     .effect = FIX_REMOVES,
     .help = "JAX compiles once for each shape: if the inputs vary, pad them to a few fixed "
             "shapes, and mask the padding out"},
    {.causes = HOST | LAUNCHES,
     .roles = FRAME_GENERATE,
     .unless = "triton_*_fused_*",
     .effect = FIX_REMOVES,
     .help =
         "pass cache_implementation=\"static\" to generate, if the model supports it, so that "
         "each token's step has the same shapes and is compiled, which takes tens of seconds once"},
    {.causes = WAITS | LAUNCHES,
     .roles = FRAME_GRAD_SCALER,
     .unless = "*Fused@(Adam|Sgd)*",
     .effect = FIX_REMOVES,
     .help = "pass fused=True to the optimizer, if it is Adam, AdamW or SGD on dense gradients: it "
             "launches less, GradScaler need not wait for it, and results differ only by rounding"},
    {.causes = WAITS | LAUNCHES,
     .roles = FRAME_NONZERO,
     .kernel = nonzero_kernel,
     .effect = FIX_REMOVES,
     .help =
         "masks, nonzero and torch.where(condition) each wait for a count: sort by group and read "
         "all the counts at once, or keep the shape with torch.where(mask, x, 0), applied before "
         "anything can give a NaN, and divide by mask.sum() in place of a mean"},
    {.causes = LAUNCHES,
     .roles = FRAME_TORCH,
     .kernel = "*at::native::*",
     .recurring = nonzero_kernel,
     .effect = FIX_TRIMS,
     .help = "no CUDA graph can span the waits of masks and nonzero: once those are gone, use "
             "torch.compile, which takes tens of seconds once. Unless gradients add up over "
             "micro-steps, give it mode=\"reduce-overhead\", and clone any output that must "
             "outlast its step"},
    {.causes = WAITS,
     .roles = FRAME_JAX,
     .reads_output = true,
     .effect = FIX_TRIMS,
     .help =
         ADVICE_ON_OUTPUT "call copy_to_host_async(), and read it once the next step is launched"},
    {.causes = WAITS,
     .roles = FRAME_JAX,
     .effect = FIX_SKIPS,
     .help = "keep results as JAX arrays, and turn them into numbers after the loop or every so "
             "many steps"},
    {.causes = WAITS,
     .roles = FRAME_NUMBA_LAUNCH,
     .effect = FIX_SKIPS,
     .help =
         "numba copies NumPy arrays both ways at each launch: copy them once with cuda.to_device, "
         "and fetch the results with copy_to_host"},
    {.causes = WAITS,
     .roles = FRAME_CUPY,
     .kernel = "cupy_*",
     .marks_program = true,
     .reads_output = true,
     .effect = FIX_TRIMS,
     .help = ADVICE_ON_OUTPUT "get it into pinned memory with blocking=False, and wait for that "
                              "copy before reading or reusing the memory"},
    {.causes = WAITS,
     .roles = FRAME_CUPY,
     .kernel = "cupy_*",
     .marks_program = true,
     .effect = FIX_SKIPS,
     .help = "keep values as CuPy arrays, and test them every so many steps, if extra steps do no "
             "harm: float(), .get() and `if array:` all wait"},
    {.causes = LAUNCHES | CAUSE_BIT(CAUSE_SLOW_CALL),
     .roles = FRAME_JAX_JIT,
     .marks_program = true,
     .effect = FIX_TRIMS,
     .help = "put more of the work into one jax.jit, and run many steps in it with jax.lax.scan"},
    {.causes = LAUNCHES,
     .kernel = "cupy_*",
     .marks_program = true,
     .recurring = "*@(gemm|gemv|nvjet|cublas|cusparse|curand)*",
     .effect = FIX_TRIMS,
     .help =
         "merge the arithmetic with cupy.fuse; in a CUDA graph, CuPy refuses matrix products and "
         "random numbers"},
    {.causes = CAUSE_BIT(CAUSE_ALLOCATION) | CAUSE_BIT(CAUSE_HOST_SYNC),
     .kernel = "*@(thrust|cub)::*",
     .is_native = true,
     .effect = FIX_REMOVES,
     .help =
         "Thrust allocates, waits and frees in each call: use thrust::cuda::par_nosync, with an "
         "allocator for each stream that reuses its memory, and synchronize before the host or "
         "another stream uses the results"},
    {.causes = WAITS,
     .reads_back = true,
     .effect = FIX_SKIPS,
     .help =
         "the host waits for a small result each time round. If it only tests that, copy and "
         "wait every so many steps, where extra steps do no harm; if kernels need it, keep it "
         "on the device. Keep a wait before each read, and before refilling an upload's memory"},
    {.causes = HOST,
     .roles = FRAME_READS_FILE,
     .effect = FIX_OVERLAPS,
     .help = "read ahead into a second buffer on another thread, while the GPU works"},
    {.causes = HOST,
     .roles = FRAME_WRITES_FILE | FRAME_CHECKPOINT,
     .effect = FIX_OVERLAPS,
     .help = files_aside},
    {.causes = HOST, .states = STATE(THREAD_IO), .effect = FIX_OVERLAPS, .help = files_aside},
    {.causes = HOST,
     .states = STATE(THREAD_WAITING),
     .wait = WAITS_FOR_TIME,
     .polls = true,
     .effect = FIX_REMOVES,
     .help = "the thread sleeps between looks at the GPU: synchronize with the event or stream "
             "instead"},
    {.causes = HOST,
     .states = STATE(THREAD_WAITING),
     .wait = WAITS_FOR_TIME,
     .help = "the thread sleeps for a set time: wait for the thing itself, or sleep less"},
    {.causes = HOST,
     .states = STATE(THREAD_WAITING),
     .roles = FRAME_JAX,
     .effect = FIX_TRIMS,
     .help = "the thread waits for JAX's own threads. If NumPy arrays are passed here, which those "
             "must upload, put them on the device once with jax.device_put"},
    {.causes = HOST,
     .states = STATE(THREAD_WAITING),
     .help = "the thread waits for another thread or process, whose pace limits the gain: speed "
             "that one up, or use more of them"},
    {.causes = HOST,
     .roles = FRAME_FORWARD | FRAME_BACKWARD | FRAME_CUDNN_PLANNING,
     .loads = true,
     .effect = FIX_TRIMS,
     .help = "a library builds its code here at the first use, and only once: run a step on dummy "
             "data before the work that is timed"},
    {.causes = HOST,
     .roles = FRAME_FORWARD | FRAME_BACKWARD,
     .effect = FIX_TRIMS,
     .help = "this is the model's own work on the host, which each step needs: replace Python "
             "loops with operations on whole tensors, and compute once what does not change"},
};

const size_t advice_row_count = COUNT_OF(advice_rows);

static_assert(COUNT_OF(advice_rows) <= 64, "a row_set needs a bit for each row");
