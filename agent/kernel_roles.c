#include "agent/kernel_roles.h"

#include "agent/log_text.h"
#include "base/prefix.h"
#include "schema/record.h"

#include <limits.h>

#define HAS_ANY(symbol, parts) has_any(symbol, parts, sizeof(parts) / sizeof *(parts))

enum {
    MOST_TYPES = 3 /* of a functor: two inputs and the output */
};

static const char *const serving[] = {
    "educe",          "split_k_kernel",  "init_device",  "Transform", "transform",
    "ranspose",       "ToNhwc",          "ToNchw",       "Padding",   "precompute_ind",
    "computeOffsets", "computeBOffsets", "computeWgrad", "im2col",    "col2im",
    "scal_kernel",    "pilogue_kernel",
};

static const char *const winograd[] = {"winogradForward", "winogradWgrad", "generateWinograd"};

static const char *const computing[] = {
    "gemm",    "Gemm",    "gemv",     "nvjet",    "dot_kernel", "fprop",        "bprop",
    "dgrad",   "wgrad",   "conv2d",   "conv3d",   "convolve",   "convolution",  "_scudnn",
    "_hcudnn", "_icudnn", "884cudnn", "688cudnn", "816cudnn",   "mult_and_sum", "_sdpa_",
};

static bool has_any(const char *symbol, const char *const *parts, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (strstr(symbol, parts[i]))
            return true;
    return false;
}

/* Returns the end of a substitution such as "S4_", or else `at`. */
static const char *skip_substitution(const char *at)
{
    return *at == 'S' && strchr(at, '_') ? strchr(at, '_') + 1 : at;
}

/* Reads one type of a mangled list, and moves `at` past it. */
static uint8_t take_type(const char **at)
{
    static const struct {
        const char *code;
        uint8_t type;
    } types[] = {{"f", NUMBER_FP32},
                 {"d", NUMBER_FP64},
                 {"8BFloat16E", NUMBER_BF16},
                 {"4HalfE", NUMBER_FP16}};
    const char *name = *at;
    if (*name == 'N')
        name = starts_with(name, "N3c10") ? name + strlen("N3c10") : skip_substitution(name + 1);
    for (size_t i = 0; i < sizeof types / sizeof *types; i++) {
        if (starts_with(name, types[i].code)) {
            *at = name + strlen(types[i].code);
            return types[i].type;
        }
    }
    return NUMBER_UNKNOWN;
}

/* The type of the first `most` in a list such as "fff" or "N3c104HalfES4_S4_", if they have one. A
 * substitution could stand for another class, but the operations that are listed here mix none. */
static uint8_t one_type_of(const char *list, int most)
{
    uint8_t type = take_type(&list);
    bool is_class = type == NUMBER_BF16 || type == NUMBER_FP16;
    for (int i = 1; type && i < most && *list != 'E'; i++) {
        if (is_class && skip_substitution(list) != list)
            list = skip_substitution(list);
        else if (take_type(&list) != type)
            return NUMBER_UNKNOWN;
    }
    return type;
}

/* A functor's name gives the types of its inputs and its output. That of a lambda gives only its
 * inputs, so it must be of an operation that is known to keep their type. */
static struct kernel_role streaming_role_of(const char *symbol)
{
    static const char *const functors[] = {
        "CUDAFunctor_addI", "CUDAFunctorOnSelf_addI", "CUDAFunctorOnOther_addI", "11FillFunctorI",
        "13AUnaryFunctorI", "13BUnaryFunctorI",       "13BinaryFunctorI"};
    static const char *const keeping[] = {"GeluCUDAKernelImpl",
                                          "GeluBackwardCUDAKernelImpl",
                                          "11silu_kernel",
                                          "silu_backward_kernel",
                                          "launch_clamp_scalar",
                                          "sigmoid_kernel_cuda",
                                          "sigmoid_backward_kernel_cuda",
                                          "16tanh_kernel_cuda",
                                          "tanh_backward_kernel_cuda",
                                          "sqrt_kernel_cuda",
                                          "15exp_kernel_cuda",
                                          "15neg_kernel_cuda",
                                          "threshold_kernel_impl",
                                          "pow_tensor_scalar_kernel_impl"};
    uint8_t type = NUMBER_UNKNOWN;
    for (size_t i = 0; !type && i < sizeof functors / sizeof *functors; i++) {
        const char *functor = strstr(symbol, functors[i]);
        type = functor ? one_type_of(functor + strlen(functors[i]), MOST_TYPES) : NUMBER_UNKNOWN;
    }
    const char *lambda = strstr(symbol, "EUl");
    if (!type && lambda && HAS_ANY(symbol, keeping))
        type = one_type_of(lambda + strlen("EUl"), INT_MAX);
    uint8_t output_type = type;
    if (strstr(symbol, "float16_copy_kernel_cuda") && strstr(symbol, "EUlfE_")) {
        type = NUMBER_FP32;
        output_type = strstr(symbol, "bfloat16_copy") ? NUMBER_BF16 : NUMBER_FP16;
    }
    return (struct kernel_role){
        .kind = type ? ROLE_STREAMS : ROLE_NONE, .type = type, .output_type = output_type};
}

static struct kernel_role attention_role_of(const char *symbol)
{
    static const struct {
        const char *name, *parameter;
        uint8_t kind;
    } kernels[] = {
        {"16flash_fwd_kernelI", "Flash_fwd_params", ROLE_FLASH_FORWARD},
        {"24flash_fwd_splitkv_kernelI", "Flash_fwd_params", ROLE_FLASH_SPLIT_FORWARD},
        {"flash_bwd_dq_dk_dv_loop_seqk_parallel_kernelI", "Flash_bwd_params", ROLE_FLASH_BACKWARD},
        {"fmha_cutlassF_", "PyTorchMemEffAttention", ROLE_EFFICIENT_FORWARD},
        {"fmha_cutlassB_", "PyTorchMemEffAttention", ROLE_EFFICIENT_BACKWARD},
    };
    uint8_t type = strstr(symbol, "10bfloat16_t") ? NUMBER_BF16
                   : strstr(symbol, "6half_t")    ? NUMBER_FP16
                   : strstr(symbol, "_f32_")      ? NUMBER_FP32
                                                  : NUMBER_UNKNOWN;
    for (size_t i = 0; type && i < sizeof kernels / sizeof *kernels; i++)
        if (strstr(symbol, kernels[i].name) && strstr(symbol, kernels[i].parameter))
            return (struct kernel_role){.kind = kernels[i].kind, .type = type};
    return (struct kernel_role){0};
}

/* Returns the end of a mangled name such as "N5cudnn6detail12dgrad_engine". */
static const char *end_of_name(const char *at)
{
    at = skip_substitution(at + (*at == 'N'));
    uint64_t length;
    while (log_text_take_number(&at, &length) && length <= strlen(at))
        at += length;
    return at;
}

/* A function's name without its templates and its parameters, whose types may be those of any
 * kernel of the family. CUTLASS's kernels have one name, and so keep their first template. */
static void copy_own_name(const char *symbol, char *name, size_t room)
{
    const char *end = symbol + strlen(symbol);
    if (starts_with(symbol, "_Z")) {
        end = end_of_name(symbol + strlen("_Z"));
        const char *library = strstr(symbol, "cutlass");
        if (library && library < end && *end == 'I')
            end = end_of_name(end + 1);
    }
    size_t length = (size_t)(end - symbol) < room ? (size_t)(end - symbol) : room - 1;
    memcpy(name, symbol, length);
    name[length] = '\0';
}

struct kernel_role kernel_role_of(const char *symbol)
{
    if (!symbol)
        return (struct kernel_role){0};
    if (starts_with(symbol, "_ZN2at6native"))
        return starts_with(symbol, "_ZN2at6native29vectorized_elementwise_kernelI")
                   ? streaming_role_of(symbol)
                   : (struct kernel_role){0};
    struct kernel_role role = attention_role_of(symbol);
    char name[256];
    copy_own_name(symbol, name, sizeof name);
    if (HAS_ANY(name, winograd))
        role.kind = ROLE_WINOGRAD;
    else if (!role.kind && HAS_ANY(name, serving))
        role.kind = ROLE_SERVES;
    else if (!role.kind && HAS_ANY(name, computing))
        role.kind = ROLE_COMPUTES;
    return role;
}
