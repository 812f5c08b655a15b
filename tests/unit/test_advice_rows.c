/* Each row of advice speaks in the case that it is for, and is silent once any part of that case's
 * evidence is taken away. */
#include "tests/unit/testing.h"
#include "viewer-cli/analysis/waits/advice.h"

enum {
    LAUNCHES = 20 /* of each kernel */
};

static const char nonzero[] = "at_cuda_detail::cub::DeviceSelectSweepKernel";

/* A program whose own line calls a library's function, and launches `kernel` from there. From
 * another line, it launches `elsewhere` and calls `other_function`. */
struct program {
    const char *help; /* a part of the advice that it should get */
    const char *file, *function;
    const char *kernel, *elsewhere;
    const char *other_file, *other_function;
    const char *followed; /* a kernel that shows the advice to have been followed */
    struct situation situation;
    bool is_native;
};

#define FOR(the_cause, ...) .situation = {.cause = (the_cause), __VA_ARGS__}
#define LOADER .file = "torch/utils/data/dataloader.py"
#define SAVE .file = "torch/serialization.py", .function = "save"

static const struct program programs[] = {
    {.help = "interpreter lock", FOR(CAUSE_HOST_BUSY, .state = THREAD_GIL)},
    {.help = "gc.freeze", FOR(CAUSE_HOST_BUSY, .state = THREAD_GC)},
    {.help = "more cores", FOR(CAUSE_LAUNCH_BOUND, .state = THREAD_DESCHEDULED)},
    {.help = "more workers", FOR(CAUSE_HOST_BUSY), LOADER, .function = "_try_get_data"},
    {.help = "more workers", FOR(CAUSE_HOST_BUSY), LOADER, .function = "__next__"},
    {.help = "more workers", FOR(CAUSE_HOST_BUSY), LOADER, .function = "_get_iterator"},
    {.help = "checkpoints",
     FOR(CAUSE_HOST_BUSY),
     SAVE,
     .other_file = "torch/optim/adam.py",
     .other_function = "step"},
    {.help = "leave the files", FOR(CAUSE_HOST_BUSY), SAVE},
    {.help = "enable_cudnn_sdp", FOR(CAUSE_RECOMPILES), .kernel = "cudnn_generated_sdpa_fprop"},
    {.help = "convolutions", FOR(CAUSE_RECOMPILES), .kernel = "sm90_xmma_fprop_implicit_gemm"},
    {.help = "dynamic=True",
     FOR(CAUSE_RECOMPILES),
     .file = "torch/_dynamo/convert_frame.py",
     .function = "_compile"},
    {.help = "constexpr",
     FOR(CAUSE_RECOMPILES),
     .file = "triton/compiler/compiler.py",
     .function = "compile"},
    {.help = "jax_compilation_cache_dir",
     FOR(CAUSE_HOST_BUSY),
     .file = "jax/_src/pjit.py",
     .function = "cache_miss"},
    {.help = "copy_to_host_async",
     FOR(CAUSE_HOST_SYNC, .reads_output = true),
     .file = "jax/_src/array.py",
     .function = "_value"},
    {.help = "blocking=False",
     FOR(CAUSE_PAGEABLE_COPY, .reads_output = true),
     .kernel = "cupy_sum"},
    {.help = "JAX compiles",
     FOR(CAUSE_RECOMPILES),
     .file = "jax/_src/pjit.py",
     .function = "cache_miss"},
    {.help = "cache_implementation",
     FOR(CAUSE_LAUNCH_BOUND),
     .file = "transformers/generation/utils.py",
     .function = "generate",
     .followed = "triton_poi_fused_add_0"},
    {.help = "fused=True",
     FOR(CAUSE_HOST_SYNC),
     .file = "torch/amp/grad_scaler.py",
     .function = "step",
     .followed = "multi_tensor_apply_kernel<FusedAdamMathFunctor>"},
    {.help = "each wait for a count", FOR(CAUSE_HOST_SYNC), .kernel = nonzero},
    {.help = "no CUDA graph can span",
     FOR(CAUSE_LAUNCH_BOUND),
     .kernel = "at::native::add",
     .elsewhere = nonzero},
    {.help = "JAX arrays", FOR(CAUSE_HOST_SYNC), .file = "jax/_src/array.py", .function = "_value"},
    {.help = "cuda.to_device",
     FOR(CAUSE_PAGEABLE_COPY),
     .file = "numba/cuda/dispatcher.py",
     .function = "launch"},
    {.help = "CuPy arrays", FOR(CAUSE_PAGEABLE_COPY), .kernel = "cupy_sum"},
    {.help = "lax.scan", FOR(CAUSE_LAUNCH_BOUND), .file = "jax/_src/pjit.py", .function = "call"},
    {.help = "cupy.fuse", FOR(CAUSE_LAUNCH_BOUND), .kernel = "cupy_add", .elsewhere = "sgemm"},
    {.help = "par_nosync", FOR(CAUSE_ALLOCATION), .kernel = "thrust::sort", .is_native = true},
    {.help = "every so many steps", FOR(CAUSE_BLOCKING_COPY, .reads_back = true)},
    {.help = "read ahead", FOR(CAUSE_HOST_BUSY), .file = "io.py", .function = "read"},
    {.help = "leave the files", FOR(CAUSE_HOST_BUSY, .state = THREAD_IO)},
    {.help = "between looks",
     FOR(CAUSE_HOST_BUSY, .state = THREAD_WAITING, .wait = WAITS_FOR_TIME, .polls = true)},
    {.help = "a set time", FOR(CAUSE_HOST_BUSY, .state = THREAD_WAITING, .wait = WAITS_FOR_TIME)},
    {.help = "device_put",
     FOR(CAUSE_HOST_BUSY, .state = THREAD_WAITING),
     .file = "jax/_src/api.py",
     .function = "call"},
    {.help = "another thread or process", FOR(CAUSE_HOST_BUSY, .state = THREAD_WAITING)},
    {.help = "at the first use",
     FOR(CAUSE_HOST_BUSY, .loads = true),
     .file = "torch/nn/modules/module.py",
     .function = "_call_impl"},
    {.help = "model's own work",
     FOR(CAUSE_HOST_BUSY),
     .file = "torch/nn/modules/module.py",
     .function = "_call_impl"},
};

static void add_frame(struct trace *trace, const char *file, const char *function,
                      const char *module, uint32_t parent)
{
    array_push(&trace->frames, (struct trace_frame){.function = function ? function : "work",
                                                    .file = file ? file : "library.py",
                                                    .module = module,
                                                    .parent = parent,
                                                    .is_own = parent == NONE});
}

static void launch(struct trace *trace, const char *name, uint32_t frame)
{
    uint32_t number = (uint32_t)trace->names.count;
    if (!name)
        return;
    array_push(&trace->names, (struct trace_name){.text = name, .symbol = name});
    array_push(&trace->op_configs, (struct trace_op_config){.kind = OP_KERNEL, .name = number});
    array_push(&trace->placements, (struct trace_placement){.site = 0, .frame = frame});
    for (int i = 0; i < LAUNCHES; i++)
        array_push(&trace->ops,
                   (struct trace_op){.placement = number, .op_config = number, .call = NONE});
}

/* The thread is in native code under the library's function, but not in that which launches. */
static const struct advice *advice_on(struct program program, const char *added_kernel)
{
    struct trace trace = {0};
    const char *module = program.is_native ? "app" : "";
    add_frame(&trace, "main.py", "main", module, NONE);
    add_frame(&trace, program.file, program.function, module, 0);
    add_frame(&trace, program.other_file, program.other_function, module, 0);
    add_frame(&trace, "", "launch_it", "library.so", 1);
    add_frame(&trace, "", "wait_for_it", "library.so", 1);
    launch(&trace, program.kernel, 3);
    launch(&trace, program.elsewhere, 2);
    launch(&trace, added_kernel, 2);
    struct advisor advisor = advisor_start(&trace);
    program.situation.frame = program.is_native ? 3 : 4;
    const struct advice *advice = advice_for(&advisor, program.situation);
    advisor_free(&advisor);
    array_free(&trace.frames);
    array_free(&trace.names);
    array_free(&trace.op_configs);
    array_free(&trace.placements);
    array_free(&trace.ops);
    return advice;
}

TEST(each_row_speaks_in_its_case)
{
    row_set spoken = 0;
    for (const struct program *program = programs; program < programs + COUNT_OF(programs);
         program++) {
        const struct advice *advice = advice_on(*program, NULL);
        if (!advice || !strstr(advice->help, program->help))
            fail_msg("\"%s\" is not advised", program->help);
        else
            spoken |= (row_set)1 << (advice - advice_rows);
    }
    assert_int_equal(spoken, ((row_set)1 << advice_row_count) - 1);
}

/* Does nothing for evidence that the program does not have. */
#define assert_needs(field, without)                                           \
    do {                                                                       \
        struct program changed = *program;                                     \
        changed.field = (without);                                             \
        if (program->field != (without) && advice_on(changed, NULL) == advice) \
            fail_msg("\"%s\" is advised without its " #field, program->help);  \
    } while (0)

TEST(each_row_is_silent_without_any_part_of_its_evidence)
{
    for (const struct program *program = programs; program < programs + COUNT_OF(programs);
         program++) {
        const struct advice *advice = advice_on(*program, NULL);
        if (program->file && strcmp(program->function, "read") == 0)
            assert_needs(function, NULL);
        else
            assert_needs(file, NULL);
        assert_needs(kernel, NULL);
        assert_needs(elsewhere, NULL);
        assert_needs(other_file, NULL);
        assert_needs(is_native, false);
        assert_needs(situation.cause, CAUSE_DISPATCH);
        assert_needs(situation.state, THREAD_RUNNING);
        assert_needs(situation.wait, WAITS_UNKNOWN);
        assert_needs(situation.polls, false);
        assert_needs(situation.loads, false);
        assert_needs(situation.reads_back, false);
        assert_needs(situation.reads_output, false);
    }
}

TEST(advice_that_has_been_followed_is_not_given)
{
    for (const struct program *program = programs; program < programs + COUNT_OF(programs);
         program++)
        if (program->followed)
            assert_ptr_not_equal(advice_on(*program, program->followed), advice_on(*program, NULL));
}
