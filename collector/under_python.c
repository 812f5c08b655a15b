#include "collector/under_python.h"

#include <fnmatch.h>
#include <string.h>

/* Each call passes through these, whatever it does. */
static const char *const plumbing_modules[] = {
    "libkagent*", "libcuda.so*", "libcudart*", "libcupti*", "libc.so*", "libc-*",
    "libm.so*",   "libpthread*", "libstdc++*", "libgcc_s*", "ld-*",     "libffi*",
    "_ctypes*",   "libasan*",    "libtsan*",   "libc10*",   NULL};
static const char *const plumbing_functions[] = {
    /* CUDA's runtime, where it is linked in, and nvcc's stubs. */
    "cuda[A-Z]*", "__cuda*", "libcudart_static*", "cudart::*", "*__device_stub_*",
    /* C++, and its bindings to Python. */
    "std::*", "__gnu_cxx::*", "execute_native_thread_routine", "pybind11::*", "nanobind::*",
    "absl::*", "__[pP]yx_*", "*_tp_vectorcall", "torch::detail::wrap_pybind*",
    /* PyTorch's dispatcher, its autograd engine, and the templates that launch its kernels. */
    "c10::*", "*::redispatch", "at::wrapper_*", "at::autocast::*", "torch::ADInplaceOrView::*",
    "torch::autograd::VariableType::*", "torch::autograd::THPVariable_*",
    "torch::autograd::TypeError_to_NotImplemented_", "torch::autograd::dispatch_*",
    "torch::autograd::Engine::*", "torch::autograd::python::PythonEngine::*",
    "torch::autograd::Node::*", "*_apply_functional", "torch::autograd::*FallbackImpl",
    "at::TensorBase::*", "at::native::gpu_*kernel*", "at::native::launch_*kernel", NULL};

static bool matches(const char *const *patterns, const char *text)
{
    for (; *patterns; patterns++)
        if (fnmatch(*patterns, text, 0) == 0)
            return true;
    return false;
}

/* The length of "operator<<" or "operator()" at the start of `text`, or 0. */
static size_t operator_length(const char *text)
{
    const size_t word = strlen("operator");
    if (strncmp(text, "operator", word) != 0)
        return 0;
    return word + (strncmp(text + word, "()", 2) == 0 ? 2 : strspn(text + word, "<>=-[] "));
}

/* Returns a new string. "void ns::(anonymous namespace)::f<int>(int)::{lambda()#1}::operator()()"
 * becomes "ns::f", so that a function, its instances and its lambdas are one frame. */
static char *qualified_name(const char *signature)
{
    static const char anonymous[] = "(anonymous namespace)::";
    char *name = memory_zeroed(strlen(signature) + 1, 1);
    size_t used = 0;
    int depth = 0;
    for (const char *at = signature; *at;) {
        size_t length = depth ? 0 : operator_length(at);
        if (strncmp(at, anonymous, strlen(anonymous)) == 0) {
            at += strlen(anonymous);
        } else if (length) {
            memcpy(name + used, at, length);
            used += length;
            at += length;
        } else if (!depth && (*at == '(' || *at == '.')) {
            break;
        } else {
            depth += *at == '<' || *at == '[';
            if (!depth && *at == ' ')
                used = 0; /* that was its return type */
            else if (!depth)
                name[used++] = *at;
            depth -= depth && (*at == '>' || *at == ']');
            at++;
        }
    }
    name[used] = '\0';
    return name;
}

/* The demangler refuses very long symbols, which are templates' instances. */
static bool is_plumbing(const char *function)
{
    return strncmp(function, "_Z", 2) == 0 || matches(plumbing_functions, function);
}

/* A callee adds nothing to a caller in its module if it has the same name, or none. */
static bool adds_nothing(const struct frame *callee, const struct frame *caller)
{
    return callee->module == caller->module &&
           (!callee->function || callee->function == caller->function);
}

static const char *kept_text(struct intern *texts, const char *text)
{
    return intern_get(texts, intern_text(texts, text, NULL));
}

void under_python_choose(struct symbols *symbols, frame_list *frames, struct intern *texts)
{
    size_t kept = 0;
    array_each (raw, frames) {
        if (matches(plumbing_modules, basename(raw->module)))
            continue;
        symbols_name(symbols, raw);
        char *name = raw->function ? qualified_name(raw->function) : NULL;
        struct frame frame = {.function = name && *name ? kept_text(texts, name) : NULL,
                              .module = kept_text(texts, basename(raw->module))};
        free(name);
        while (kept && adds_nothing(&frames->items[kept - 1], &frame))
            kept--;
        if (!frame.function || !is_plumbing(frame.function))
            frames->items[kept++] = frame;
    }
    frames->count = kept;
}
