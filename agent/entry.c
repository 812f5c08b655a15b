/* The ways into the agent, which are all that it exports. */
#include "agent/nvtx.h"
#include "agent/say.h"
#include "agent/session.h"
#include "base/clock.h"
#include "transport/plan.h"
#include "transport/request.h"

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define EXPORTED __attribute__((visibility("default")))

EXPORTED int InitializeInjection(void);
EXPORTED int InitializeInjectionLate(void);
EXPORTED int InitializeInjectionNvtx2(const void *(*get_export_table)(uint32_t id));
EXPORTED int InitializeInjectionNvtxExtension(const struct nvtx_module *module);

static char own_path[PATH_MAX];
static atomic_bool cuda_started;
static bool misses_nvtx;

/* Set in the process that LD_PRELOAD started from, which speaks for its children. */
static struct {
    pid_t pid;
    int64_t start_unix_ns;
    bool lost_to_another_tool;
} preloaded;

static bool is_own_file(const char *path)
{
    const char *slash = strrchr(path, '/');
    return strcmp(slash ? slash + 1 : path, strrchr(own_path, '/') + 1) == 0;
}

/* Loads nothing: under LD_PRELOAD this runs in every shell and helper that the program starts. */
__attribute__((constructor)) static void announce(void)
{
    int saved_errno = errno;
    Dl_info library;
    struct request request;
    misses_nvtx = true;
    /* `ktrace attach` loads it into a running program, whose environment must stay as it is. */
    if (dladdr(own_path, &library) && realpath(library.dli_fname, own_path) &&
        !request_read(getpid(), &request)) {
        const char *nvtx = getenv("NVTX_INJECTION64_PATH");
        const char *injected = getenv("CUDA_INJECTION64_PATH");
        bool is_unset = !injected || !*injected;
        preloaded.lost_to_another_tool = !is_unset && !is_own_file(injected);
        if (is_unset || preloaded.lost_to_another_tool) {
            preloaded.pid = getpid();
            preloaded.start_unix_ns = clock_read_ns(CLOCK_REALTIME_COARSE);
            say_remember_stderr();
        }
        const char *preload = getenv("LD_PRELOAD");
        misses_nvtx =
            nvtx ? !is_own_file(nvtx) : !preload || !strstr(preload, strrchr(own_path, '/') + 1);
        if (is_unset)
            setenv("CUDA_INJECTION64_PATH", own_path, 1);
        if (!preloaded.lost_to_another_tool)
            setenv("NVTX_INJECTION64_PATH", own_path, 0);
    }
    errno = saved_errno;
}

static bool a_child_recorded(void)
{
    struct stat status;
    struct plan plan;
    struct error ignored;
    /* With these there is no telling. */
    if (strchr(plan_output_pattern(), '%') ||
        (plan_read(&plan, &ignored) && plan.start == START_PAUSED))
        return true;
    return stat(plan_output_pattern(), &status) == 0 &&
           clock_ns_of(status.st_mtim) >= preloaded.start_unix_ns;
}

__attribute__((destructor)) static void explain_silence(void)
{
    if (preloaded.pid != getpid() || atomic_load(&cuda_started) || a_child_recorded())
        return;
    if (preloaded.lost_to_another_tool)
        say("not recording: CUDA_INJECTION64_PATH belongs to another profiler");
    else
        say("recorded no GPU work: %s never initialized CUDA (no GPU or driver?)",
            program_invocation_short_name);
}

static int start(bool is_late)
{
    int saved_errno = errno;
    if (!atomic_exchange(&cuda_started, true))
        session_start(own_path, is_late, misses_nvtx);
    errno = saved_errno;
    return 1;
}

/* The driver calls this from cuInit. Any result but 1 could make that fail. */
int InitializeInjection(void)
{
    return start(false);
}

/* `ktrace attach` calls this on a thread that it has borrowed. */
int InitializeInjectionLate(void)
{
    return start(true);
}

int InitializeInjectionNvtx2(const void *(*get_export_table)(uint32_t id))
{
    return nvtx_attach(get_export_table);
}

int InitializeInjectionNvtxExtension(const struct nvtx_module *module)
{
    return nvtx_attach_extension(module);
}
