#include "inject/inject.h"

#include "base/clock.h"
#include "inject/permission.h"
#include "inject/process.h"
#include "inject/safe_point.h"

#include <dlfcn.h>
#include <errno.h>
#include <signal.h>
#include <string.h>

#define RUN_TO_NS (300 * MILLISECOND_NS)

enum helper {
    HELPER_OPEN,
    HELPER_FIND,
    HELPER_ERROR,
    HELPER_ERRNO,
    HELPER_SYSCALL,
    HELPER_COUNT,
};

enum outcome {
    OUTCOME_NOT_YET,
    OUTCOME_DONE,
    OUTCOME_FAILED,
};

struct injection {
    int pid;
    const char *library, *entry;
    Dwfl *process;
    uint64_t helpers[HELPER_COUNT];
    struct error *error;
};

/* Unwinding needs none, and the usual search may ask a server. */
static int find_no_debugging_data(Dwfl_Module *module, void **data, const char *name,
                                  Dwarf_Addr base, const char *file, const char *link,
                                  GElf_Word checksum, char **found)
{
    (void)module, (void)data, (void)name, (void)base, (void)file, (void)link, (void)checksum;
    *found = NULL;
    return -1;
}

static int find_helpers(Dwfl_Module *module, void **data, const char *path, Dwarf_Addr base,
                        void *argument)
{
    static const char *const names[HELPER_COUNT] = {"dlopen", "dlsym", "dlerror",
                                                    "__errno_location", "syscall"};
    (void)data, (void)base;
    struct injection *injection = argument;
    if (!strstr(path, "/libc.so") && !strstr(path, "/libc-") && !strstr(path, "/libdl"))
        return DWARF_CB_OK;
    for (int index = dwfl_module_getsymtab(module); index-- > 0;) {
        GElf_Sym symbol;
        GElf_Addr address;
        const char *name =
            dwfl_module_getsym_info(module, index, &symbol, &address, NULL, NULL, NULL);
        for (enum helper helper = 0; name && symbol.st_shndx != SHN_UNDEF && helper < HELPER_COUNT;
             helper++)
            if (strcspn(name, "@") == strlen(names[helper]) &&
                strncmp(name, names[helper], strlen(names[helper])) == 0)
                injection->helpers[helper] = address;
    }
    return DWARF_CB_OK;
}

static bool read_process(struct injection *injection)
{
    static const Dwfl_Callbacks callbacks = {.find_elf = dwfl_linux_proc_find_elf,
                                             .find_debuginfo = find_no_debugging_data};
    injection->process = memory_require(dwfl_begin(&callbacks));
    int failure = dwfl_linux_proc_report(injection->process, injection->pid);
    if (failure == EACCES || failure == EPERM) {
        inject_explain_refusal(injection->pid, injection->error);
        return false;
    }
    if (failure || dwfl_report_end(injection->process, NULL, NULL) != 0 ||
        dwfl_linux_proc_attach(injection->process, injection->pid, true) != 0)
        return fail(injection->error, "cannot read its memory map");
    dwfl_getmodules(injection->process, find_helpers, injection, 0);
    for (enum helper helper = 0; helper < HELPER_COUNT; helper++)
        if (!injection->helpers[helper])
            return fail(
                injection->error,
                "it has no dlopen that can be found; was its libc replaced since it started?");
    return true;
}

static uint64_t find_landing(const struct injection *injection, const struct tracee *tracee)
{
    char code[64] = "";
    uint64_t start = injection->helpers[HELPER_SYSCALL];
    const char *found = tracee_read(tracee, start, code, sizeof code)
                            ? memmem(code, sizeof code, "\x0f\x05", 2)
                            : NULL;
    return found ? start + (uint64_t)(found - code) : 0;
}

static bool load(const struct injection *injection, struct loan *loan)
{
    uint64_t library = loan_push_text(loan, injection->library);
    uint64_t entry = loan_push_text(loan, injection->entry);
    uint64_t handle = 0;
    uint64_t function = 0;
    uint64_t result;
    bool ok =
        library && entry &&
        loan_call(loan, injection->helpers[HELPER_OPEN], library, RTLD_NOW, &handle) &&
        (!handle || loan_call(loan, injection->helpers[HELPER_FIND], handle, entry, &function));
    if (ok && function && loan_call(loan, function, 0, 0, &result))
        return true;
    char reason[512] = "the call failed";
    if (ok && !function && loan_call(loan, injection->helpers[HELPER_ERROR], 0, 0, &result) &&
        result)
        tracee_read(loan->tracee, result, reason, sizeof reason - 1);
    return fail(injection->error, "it could not load the agent: %s", reason);
}

static bool borrow(const struct injection *injection, struct tracee *tracee)
{
    struct loan loan;
    uint64_t landing = find_landing(injection, tracee);
    if (!landing || !loan_begin(&loan, tracee, landing))
        return fail(injection->error, "cannot read its thread's state");
    uint64_t errno_at;
    int saved_errno;
    bool ok = (loan_call(&loan, injection->helpers[HELPER_ERRNO], 0, 0, &errno_at) &&
               tracee_read(tracee, errno_at, &saved_errno, sizeof saved_errno)) ||
              fail(injection->error, "cannot make calls on its thread");
    if (ok) {
        ok = load(injection, &loan);
        tracee_write(tracee, errno_at, &saved_errno, sizeof saved_errno);
    }
    loan_end(&loan);
    return ok;
}

static enum outcome try_thread(const struct injection *injection, int thread, bool waits_for_it)
{
    struct tracee tracee;
    int failure = tracee_seize(&tracee, thread);
    if (failure == EPERM && process_is_running(thread) && process_status(thread, "VmSize") > 0) {
        inject_explain_refusal(injection->pid, injection->error);
        return OUTCOME_FAILED;
    }
    if (failure)
        return OUTCOME_NOT_YET;
    struct safe_point point =
        tracee.is_stopped ? safe_point_of(injection->process, &tracee) : (struct safe_point){0};
    if (!point.is_here && point.comes_at && waits_for_it) {
        tracee_run_to(&tracee, point.comes_at, RUN_TO_NS);
        point.is_here = tracee.is_stopped && safe_point_of(injection->process, &tracee).is_here;
    }
    enum outcome outcome = !point.is_here               ? OUTCOME_NOT_YET
                           : borrow(injection, &tracee) ? OUTCOME_DONE
                                                        : OUTCOME_FAILED;
    tracee_release(&tracee);
    return outcome;
}

/* Our death would leave a borrowed thread with nowhere to return to. */
static enum outcome try_undisturbed(const struct injection *injection, int thread,
                                    bool waits_for_it)
{
    sigset_t all;
    sigset_t saved;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, &saved);
    enum outcome outcome = try_thread(injection, thread, waits_for_it);
    sigprocmask(SIG_SETMASK, &saved, NULL);
    return outcome;
}

bool inject_library(int pid, const char *library, const char *entry, int64_t patience_ns,
                    struct error *error)
{
    struct injection injection = {.pid = pid, .library = library, .entry = entry, .error = error};
    int64_t deadline_ns = clock_now_ns() + patience_ns;
    enum outcome outcome = read_process(&injection) ? OUTCOME_NOT_YET : OUTCOME_FAILED;
    /* A thread that is at a safe point already comes before one that would have to be waited for.
     */
    for (int round = 0;
         !outcome && (!round || clock_now_ns() < deadline_ns) && process_is_running(pid); round++) {
        thread_list threads = process_threads(pid);
        array_each (thread, &threads)
            if (!outcome && (!round || clock_now_ns() < deadline_ns))
                outcome = try_undisturbed(&injection, *thread, round > 0);
        array_free(&threads);
        clock_sleep(outcome ? 0 : 5 * MILLISECOND_NS);
    }
    dwfl_end(injection.process);
    if (!outcome)
        error_set(error, process_is_running(pid)
                             ? "none of its threads came to a safe point, outside CUDA, the "
                               "allocator and the loader; it runs on unchanged"
                             : "it ended");
    return outcome == OUTCOME_DONE;
}
