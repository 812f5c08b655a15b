/* cuDNN has one setting for its callback and its mask, so a program that sets its own simply takes
 * the agent's place. */
#include "agent/libraries.h"
#include "agent/logger.h"
#include "agent/peek.h"

#include <dlfcn.h>
#include <stdlib.h>

enum {
    SEVERITY_INFO = 3,
};

typedef void callback(int severity, void *data, const void *debug, const char *message);

static struct {
    int (*set)(unsigned mask, void *data, callback *function);
    int (*get)(unsigned *mask, void **data, callback **function);
    const void *variable; /* that holds the callback, or NULL */
    logger_listener *_Atomic listener;
    unsigned mask; /* as the library gave it back */
    callback *function;
} cudnn;

static void on_message(int severity, void *data, const void *debug, const char *message)
{
    (void)data, (void)debug;
    logger_listener *listener = cudnn.listener;
    if (severity == SEVERITY_INFO && message && listener)
        listener(NULL, message);
}

/* At first, the variable holds a function of the library's own. */
static bool has_program_s_callback(void)
{
    void *function = NULL;
    Dl_info its_file;
    Dl_info library;
    if (!peek_into(&function, cudnn.variable) || !function ||
        (uintptr_t)function == (uintptr_t)on_message)
        return false;
    return !dladdr(function, &its_file) || !dladdr(cudnn.variable, &library) ||
           its_file.dli_fbase != library.dli_fbase;
}

/* The variable comes first, since asking would add a line to the program's log. */
static bool is_untouched(void)
{
    callback *function;
    unsigned mask;
    void *data;
    return !has_program_s_callback() && cudnn.get(&mask, &data, &function) == 0 &&
           mask == cudnn.mask && function == cudnn.function;
}

static bool take(void *library, uintptr_t zeroed, logger_listener *listener)
{
    static const char *const variables[] = {"CUDNN_LOGDEST_DBG", "CUDNN_LOGLEVEL_DBG",
                                            "CUDNN_LOGINFO_DBG", "CUDNN_LOGWARN_DBG",
                                            "CUDNN_LOGERR_DBG"};
    (void)zeroed;
    for (size_t i = 0; i < sizeof variables / sizeof *variables; i++)
        if (getenv(variables[i]))
            return false;
    cudnn.variable = dlsym(library, "CallbackFun");
    cudnn.listener = listener;
    return libraries_resolve(library, "cudnnSetCallback", &cudnn.set) &&
           libraries_resolve(library, "cudnnGetCallback", &cudnn.get) && is_untouched();
}

/* The callback stays when it is off. Without one, a message that another thread has begun would go
 * to the program's output. */
static bool set(bool is_on)
{
    void *data;
    return is_untouched() && cudnn.set(is_on ? 1U << SEVERITY_INFO : 0, NULL, on_message) == 0 &&
           cudnn.get(&cudnn.mask, &data, &cudnn.function) == 0 && cudnn.function == on_message;
}

const struct logger cudnn_logger = {.family = "libcudnn",
                                    .files = {"libcudnn_graph", "libcudnn_ops_infer"},
                                    .take = take,
                                    .set = set};
