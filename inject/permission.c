#include "inject/permission.h"

#include "inject/process.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

enum {
    YAMA_NEVER = 3,
    SECCOMP_FILTERED = 2,
};

const char *inject_obstacle(void)
{
    FILE *setting = fopen("/proc/sys/kernel/yama/ptrace_scope", "re");
    int scope = setting ? fgetc(setting) - '0' : 0;
    if (setting)
        fclose(setting);
    if (scope == YAMA_NEVER)
        return "kernel.yama.ptrace_scope is 3, which forbids ptrace until the next boot";
    if (scope > 0 && geteuid() != 0)
        return "kernel.yama.ptrace_scope forbids it; \"sudo sysctl kernel.yama.ptrace_scope=0\" "
               "allows it";
    return NULL;
}

void inject_explain_refusal(int pid, struct error *error)
{
    int64_t tracer = process_status(pid, "TracerPid");
    if (tracer > 0)
        error_set(error, "process %" PRId64 ", perhaps a debugger, is tracing it already", tracer);
    else if (inject_obstacle())
        error_set(error, "ptrace was refused: %s", inject_obstacle());
    else if (process_status(getpid(), "Seccomp") == SECCOMP_FILTERED)
        error_set(error, "ptrace was refused, perhaps by this container's seccomp profile; "
                         "--cap-add SYS_PTRACE allows it");
    else
        error_set(error, "ptrace was refused: the process has cleared PR_SET_DUMPABLE, or a "
                         "security module forbids it");
}
