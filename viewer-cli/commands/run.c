/* Holds a trace open while a command runs, so that all its processes go into it. */
#include "base/clock.h"
#include "schema/endings.h"
#include "transport/plan.h"
#include "viewer-cli/commands/options.h"
#include "viewer-cli/commands/recorder.h"
#include "viewer-cli/commands/tensors.h"
#include "viewer-cli/render/phrases/common.h"

#include <errno.h>
#include <glob.h>
#include <limits.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

/* As a shell has them. */
enum {
    STATUS_CANNOT_RUN = 126,
    STATUS_NOT_FOUND = 127,
    STATUS_SIGNALLED = 128,
};

static volatile sig_atomic_t child;

/* Returns 0, or the errno with which exec would fail. */
static int check_program(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return errno;
    return S_ISREG(status.st_mode) && access(path, X_OK) == 0 ? 0 : EACCES;
}

/* Asked first, so that a typing error does not move an earlier trace aside. */
static int find_program(const char *name)
{
    if (strchr(name, '/') || !*name)
        return check_program(name);
    const char *folders = getenv("PATH");
    int failure = ENOENT;
    for (folders = folders ? folders : "/bin:/usr/bin"; failure;) {
        int length = (int)strcspn(folders, ":");
        char *path = text_format("%.*s%s%s", length, folders, length ? "/" : "", name);
        int found = check_program(path);
        failure = !found || found == EACCES ? found : failure;
        free(path);
        if (!folders[length])
            break;
        folders += length + 1;
    }
    return failure;
}

static bool is_another_tool(const char *injected)
{
    return injected && *injected && strcmp(basename(injected), "libkagent.so") != 0;
}

/* Where only each process can tell its own file, no trace is held and `ring` stays NULL. Fails,
 * with CUDA's variables unchanged, if the command must run without being recorded. */
static bool start_recording(struct ring **ring, struct error *error)
{
    char agent[PATH_MAX];
    char output[PATH_MAX];
    char terms[PLAN_TERMS_BYTES];
    if (is_another_tool(getenv("CUDA_INJECTION64_PATH")))
        return fail(error, "CUDA_INJECTION64_PATH belongs to another profiler");
    if (!recorder_find_part("libkagent.so", "lib", agent, error))
        return false;
    if (!strstr(plan_output_pattern(), "%p") &&
        plan_expand_output(plan_output_pattern(), output, error)) {
        *ring = recorder_open_trace(RING_RUN_COMMAND, output, terms, error);
        if (!*ring)
            return false;
        unsetenv("KAGENT_RECORDS");
        setenv(PLAN_HELD_VARIABLE, terms, 1);
    }
    /* The command may change its directory before it starts CUDA. */
    char *absolute = recorder_absolute(plan_output_pattern(), true);
    setenv("KAGENT_OUTPUT", absolute, 1);
    setenv("CUDA_INJECTION64_PATH", agent, 1);
    setenv("NVTX_INJECTION64_PATH", agent, 1);
    free(absolute);
    return true;
}

/* What comes from the terminal has reached the command already. */
static void pass_signal_on(int number, siginfo_t *info, void *unused)
{
    (void)unused;
    if (child > 0 && info->si_code != SI_KERNEL)
        kill(child, number);
}

static int run_program(char **arguments, struct record_ending *ending, struct error *error)
{
    static const int passed_on[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};
    sigset_t blocked;
    sigset_t original;
    sigemptyset(&blocked);
    for (size_t i = 0; i < COUNT_OF(passed_on); i++)
        sigaddset(&blocked, passed_on[i]);
    sigprocmask(SIG_BLOCK, &blocked, &original);
    signal(SIGCHLD, SIG_DFL); /* if it were ignored, the status would be lost */

    pid_t pid = fork();
    if (pid == 0) {
        sigprocmask(SIG_SETMASK, &original, NULL);
        execvp(arguments[0], arguments);
        int failure = errno;
        error_set(error, "cannot run %s: %s", arguments[0], strerror(failure));
        render_error(error->text, false);
        _exit(failure == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_RUN);
    }
    if (pid < 0)
        error_set(error, "cannot run %s: %s", arguments[0], strerror(errno));
    child = pid;
    struct sigaction action = {.sa_sigaction = pass_signal_on, .sa_flags = SA_SIGINFO | SA_RESTART};
    for (size_t i = 0; i < COUNT_OF(passed_on); i++)
        sigaction(passed_on[i], &action, NULL);
    sigprocmask(SIG_SETMASK, &original, NULL);

    int status;
    if (pid < 0 || waitpid(pid, &status, 0) < 0)
        return STATUS_CANNOT_RUN;
    child = 0;
    for (size_t i = 0; i < COUNT_OF(passed_on); i++)
        signal(passed_on[i], SIG_DFL);
    signal(SIGPIPE, SIG_IGN);
    *ending = ending_of_status(status);
    ending->command_pid = (uint32_t)pid;
    return WIFSIGNALED(status) ? STATUS_SIGNALLED + WTERMSIG(status) : WEXITSTATUS(status);
}

/* For an output whose name only each process can tell. */
static bool has_new_trace(int64_t since_unix_ns)
{
    char pattern[2 * PATH_MAX];
    plan_output_glob(plan_output_pattern(), pattern, sizeof pattern);
    glob_t found = {0};
    struct stat status;
    bool has_one = false;
    glob(pattern, GLOB_NOSORT, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc; i++)
        has_one |=
            stat(found.gl_pathv[i], &status) == 0 && clock_ns_of(status.st_mtim) >= since_unix_ns;
    globfree(&found);
    return has_one;
}

static int run(struct invocation *invocation)
{
    if (!recorder_export_options(invocation))
        return STATUS_USAGE;
    int failure = find_program(invocation->operands[0]);
    if (failure)
        return refuse(invocation, failure == EACCES ? STATUS_CANNOT_RUN : STATUS_NOT_FOUND,
                      "cannot run %s: %s", invocation->operands[0], strerror(failure));

    struct error error;
    struct ring *ring = NULL;
    int64_t start_unix_ns = clock_read_ns(CLOCK_REALTIME_COARSE);
    bool is_recording = start_recording(&ring, &error);
    if (!is_recording) {
        error_set(&error, "not recording: %s", error.text);
        render_error(error.text, false);
    }
    if (is_recording && plan_wants_tensors())
        tensors_expose();
    struct record_ending ending = {0};
    int status = run_program(invocation->operands, &ending, &invocation->error);
    if (ring) {
        ring->ending = ending;
        recorder_close_trace(ring, true);
    } else if (!is_recording) {
        render_error(error.text, false); /* again, where the command's output does not bury it */
    } else if (!has_new_trace(start_unix_ns)) {
        render_error("recorded nothing: no process of the command wrote a trace on this host",
                     false);
    }
    return status;
}

const struct command run_command = {
    .name = "run",
    .operands = "[--] COMMAND [ARGUMENT...]",
    .least_operands = 1,
    .most_operands = INT_MAX,
    .traits = COMMAND_RUNS_PROGRAM,
    .summary = "record a program",
    .details = "Runs COMMAND, records every CUDA process that it starts into one trace, and exits "
               "with its status. An earlier trace moves to a numbered name. If recording cannot "
               "work, the command runs all the same.",
    .example = "ktrace run -o solver.db -- ./solver --steps 100",
    .options =
        (const struct option_spec[]){
            RECORDER_OUTPUT_OPTION,
            {.name = "start",
             .value = "WHEN",
             .help =
                 "now (the default); profiler, between cudaProfilerStart and Stop; or paused, for "
                 "\"ktrace attach\""},
            {.name = "delay",
             .value = "TIME",
             .help = "start this long after CUDA does, such as 30s"},
            {.name = "duration",
             .value = "TIME",
             .help = "stop recording after this long; the command runs on. With --every, the least "
                     "length "
                     "of a burst (default 0.5s)"},
            RECORDER_EVERY_OPTION,
            {.name = "graphs",
             .value = "nodes|whole",
             .help = "time each node of a CUDA graph (the default), or each launch as one kernel, "
                     "which "
                     "costs far less"},
            {.name = "memory",
             .help = "record each tensor, by switching PyTorch and JAX to CUDA's pools"},
            RECORDER_KEEP_OPTION,
            RECORDER_STALLS_OPTION,
            RECORDER_RECORDS_OPTION,
            {0},
        },
    .run = run,
};
