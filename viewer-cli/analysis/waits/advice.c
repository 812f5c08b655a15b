#include "viewer-cli/analysis/waits/advice.h"

#include <fnmatch.h>
#include <string.h>

#define HOST CAUSE_BIT(CAUSE_HOST_BUSY)
#define LAUNCHES CAUSE_BIT(CAUSE_LAUNCH_BOUND)
#define WAITS \
    (CAUSE_BIT(CAUSE_HOST_SYNC) | CAUSE_BIT(CAUSE_PAGEABLE_COPY) | CAUSE_BIT(CAUSE_BLOCKING_COPY))
#define COMPILES (HOST | LAUNCHES | CAUSE_BIT(CAUSE_SLOW_CALL))
#define STATE(state) (1U << (state))

enum {
    RECURRING_LAUNCHES = 16 /* a choice: set-up seldom launches one kernel so often */
};

static const char nonzero_kernel[] = "*at_cuda_detail*DeviceSelect*";
static const char more_workers[] =
    "give the DataLoader more workers and pin_memory=True, if its dataset uses no GPU; an "
    "IterableDataset must then split its data by get_worker_info(), or each worker repeats it all. "
    "Add persistent_workers=True, unless the dataset changes between epochs";
static const char files_aside[] =
    "leave the files to another thread, with its own copy of the data, while the GPU works";

/* The first row that fits counts. bench/jobs has a job that follows each row's advice. */
static const struct advice rows[] = {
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
     .help = more_workers},
    {.causes = HOST | LAUNCHES, .roles = FRAME_LOADER, .effect = FIX_REMOVES, .help = more_workers},
    {.causes = HOST | LAUNCHES | WAITS,
     .roles = FRAME_CHECKPOINT,
     .effect = FIX_SKIPS,
     .help = "save checkpoints far less often, if you can afford to redo the work between two"},
    {.causes = COMPILES,
     .roles = FRAME_TORCH_COMPILER,
     .effect = FIX_REMOVES,
     .help =
         "if torch.compile compiles more than once, keep shapes and Python values fixed, or pass "
         "dynamic=True; TORCH_LOGS=recompiles says what changed"},
    {.causes = COMPILES,
     .roles = FRAME_JAX_COMPILER,
     .effect = FIX_REMOVES,
     .help = "JAX compiles once for each shape: if the inputs vary, pad them to a few fixed "
             "shapes, and "
             "mask the padding out"},
    {.causes = HOST | LAUNCHES,
     .roles = FRAME_GENERATE,
     .effect = FIX_REMOVES,
     .help = "pass cache_implementation=\"static\" to generate, if the model supports it, so that "
             "each token's step has the same shapes and is compiled"},
    {.causes = WAITS | LAUNCHES,
     .roles = FRAME_GRAD_SCALER,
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
             "torch.compile with mode=\"reduce-overhead\", cloning any output that must outlast "
             "its step"},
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
    {.causes = HOST,
     .roles = FRAME_READS_FILE,
     .effect = FIX_OVERLAPS,
     .help = "read ahead into a second buffer on another thread, while the GPU works"},
    {.causes = HOST, .roles = FRAME_WRITES_FILE, .effect = FIX_OVERLAPS, .help = files_aside},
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
     .help = "the thread waits for another thread or process, whose pace limits the gain: speed "
             "that one up, "
             "or use more of them"},
};

static_assert(COUNT_OF(rows) <= 32, "rows_seen needs a bit for each row");

static bool shows_torch(const struct trace *trace)
{
    bool is_python = false;
    array_each (site, &trace->sites) {
        if (strncmp(site->via, "torch/", strlen("torch/")) == 0 || strstr(site->via, "aten::"))
            return true;
        is_python |= *site->file && !*site->module;
    }
    array_each (name, &trace->names)
        if (is_python && strstr(name->text, "at::native::"))
            return true;
    return false;
}

bool advice_sees_framework(const struct trace *trace)
{
    array_each (site, &trace->sites)
        if (*site->file && !*site->module)
            return true;
    return shows_torch(trace);
}

static void see_kernels(struct advisor *advisor)
{
    const struct trace *trace = advisor->trace;
    uint32_t *by_name = memory_zeroed(trace->names.count, sizeof *by_name);
    for (size_t name = 0; name < trace->names.count; name++)
        for (size_t row = 0; *trace->names.items[name].symbol && row < COUNT_OF(rows); row++)
            if (rows[row].kernel &&
                fnmatch(rows[row].kernel, trace->names.items[name].text, FNM_EXTMATCH) == 0)
                by_name[name] |= 1U << row;
    /* A whole backward pass has one stack, so none of its kernels speaks for the others. */
    uint32_t *under_backward = frames_under(trace, FRAME_BACKWARD);
    for (uint32_t op = 0; op < trace->ops.count; op++) {
        uint32_t name = trace_op_config_of(trace, op)->name;
        uint32_t frame = name != NONE && by_name[name] ? trace_place_of(trace, op).frame : NONE;
        if (frame == NONE || under_backward[frame] != NONE)
            continue;
        advisor->rows_seen[frame] |= by_name[name];
    }
    free(under_backward);
    free(by_name);
}

static uint32_t rows_that_lack_recurring(const struct trace *trace)
{
    int64_t *launches = memory_zeroed(trace->names.count, sizeof *launches);
    for (uint32_t op = 0; op < trace->ops.count; op++)
        if (trace_op_config_of(trace, op)->name != NONE)
            launches[trace_op_config_of(trace, op)->name]++;
    uint32_t lacking = 0;
    for (size_t row = 0; row < COUNT_OF(rows); row++) {
        bool is_met = !rows[row].recurring;
        for (size_t name = 0; !is_met && name < trace->names.count; name++)
            is_met = launches[name] >= RECURRING_LAUNCHES &&
                     fnmatch(rows[row].recurring, trace->names.items[name].text, FNM_EXTMATCH) == 0;
        lacking |= (uint32_t)!is_met << row;
    }
    free(launches);
    return lacking;
}

static uint32_t rows_that_mark_program(const struct advisor *advisor)
{
    uint32_t marking = 0;
    uint32_t seen = 0;
    for (size_t row = 0; row < COUNT_OF(rows); row++)
        marking |= (uint32_t)rows[row].marks_program << row;
    for (size_t frame = 0; frame < advisor->trace->frames.count; frame++)
        seen |= advisor->rows_seen[frame];
    return advisor->may_name_torch ? 0 : seen & marking;
}

struct advisor advisor_start(const struct trace *trace)
{
    struct advisor advisor = {.trace = trace,
                              .rows_seen =
                                  memory_zeroed(trace->frames.count, sizeof *advisor.rows_seen),
                              .may_name_torch = shows_torch(trace)};
    for (size_t at = 0; at < trace->frames.count; at++) {
        const struct trace_frame *frame = &trace->frames.items[at];
        advisor.rows_seen[at] = frame->parent == NONE ? 0 : advisor.rows_seen[frame->parent];
        unsigned roles = frame->is_own ? 0 : frame_roles(frame, ~0U);
        for (size_t row = 0; roles && row < COUNT_OF(rows); row++)
            advisor.rows_seen[at] |= (uint32_t)((rows[row].roles & roles) != 0) << row;
    }
    if (trace->frames.count) {
        see_kernels(&advisor);
        advisor.rows_ruled_out = rows_that_lack_recurring(trace);
    }
    advisor.rows_seen_anywhere = rows_that_mark_program(&advisor);
    return advisor;
}

void advisor_free(struct advisor *advisor)
{
    free(advisor->rows_seen);
}

const struct advice *advice_for(const struct advisor *advisor, struct situation situation)
{
    uint32_t seen = situation.frame == NONE
                        ? 0
                        : advisor->rows_seen[situation.frame] | advisor->rows_seen_anywhere;
    seen &= ~advisor->rows_ruled_out;
    bool is_native =
        situation.frame != NONE && *advisor->trace->frames.items[situation.frame].module;
    for (const struct advice *row = rows; row < rows + COUNT_OF(rows); row++) {
        bool needs_evidence = row->kernel || row->roles;
        if (row->causes & CAUSE_BIT(situation.cause) &&
            (!row->states || row->states & STATE(situation.state)) &&
            (!row->wait || row->wait == situation.wait) && (!row->polls || situation.polls) &&
            (!row->is_native || is_native) && (!needs_evidence || seen >> (row - rows) & 1))
            return row;
    }
    return NULL;
}

const struct advice *advice_for_wait(const struct advisor *advisor, const struct model *model,
                                     const struct wait *wait)
{
    const struct trace *trace = model->trace;
    const struct sleep *sleep = wait_sleep(model, wait);
    if (wait->held_by == NONE || (wait->held_outside && !sleep))
        return NULL;
    uint32_t frame = sleep ? trace->samples.items[sleep->sample].frame
                           : trace_call_info_of(trace, wait->held_by)->frame;
    return advice_for(advisor, (struct situation){.cause = wait->cause, .frame = frame});
}

uint32_t advice_frame(const struct trace *trace, const struct advice *advice, uint32_t frame)
{
    uint32_t outermost = NONE;
    for (; advice && frame != NONE; frame = trace->frames.items[frame].parent)
        if (!trace->frames.items[frame].is_own &&
            frame_roles(&trace->frames.items[frame], advice->roles))
            outermost = frame;
    return outermost;
}
