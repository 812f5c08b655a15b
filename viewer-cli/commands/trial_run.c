#include "viewer-cli/commands/trial_run.h"

#include "base/clock.h"
#include "schema/reader_load.h"
#include "transport/plan.h"

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define READING_WAIT_NS (3 * SECOND_NS)
#define READING_POLL_NS (50 * MILLISECOND_NS)

enum {
    LIMIT_SECONDS = 60,
    FILL_BYTES = 256,
};

/* The driver's own headers need not be there. All these take up to three words, and return 0 or an
 * error's number. */
static int call_driver(struct trial_run *trial, void *driver, const char *name, uintptr_t first,
                       uintptr_t second, uintptr_t third)
{
    int (*function)(uintptr_t, uintptr_t, uintptr_t);
    void *symbol = dlsym(driver, name);
    memcpy(&function, &symbol, sizeof symbol);
    int result = function ? function(first, second, third) : -1;
    if (result)
        error_set(&trial->said, "%s failed with error %d", name, result);
    return result;
}

static void use_gpu(struct trial_run *trial)
{
    void *driver = dlopen("libcuda.so.1", RTLD_NOW | RTLD_GLOBAL);
    uintptr_t context = 0;
    uintptr_t memory = 0;
    trial->has_driver = driver && !call_driver(trial, driver, "cuDriverGetVersion",
                                               (uintptr_t)&trial->driver_version, 0, 0);
    trial->has_gpu =
        trial->has_driver && !call_driver(trial, driver, "cuInit", 0, 0, 0) &&
        !call_driver(trial, driver, "cuDeviceGetCount", (uintptr_t)&trial->gpus, 0, 0) &&
        !call_driver(trial, driver, "cuDevicePrimaryCtxRetain", (uintptr_t)&context, 0, 0) &&
        !call_driver(trial, driver, "cuCtxSetCurrent", context, 0, 0) &&
        !call_driver(trial, driver, "cuMemAlloc_v2", (uintptr_t)&memory, FILL_BYTES, 0) &&
        !call_driver(trial, driver, "cuMemsetD8_v2", memory, 0, FILL_BYTES) &&
        !call_driver(trial, driver, "cuCtxSynchronize", 0, 0, 0);
}

/* The collector takes them for as long as the program lasts. */
static void await_reading(struct trial_run *trial, const char *output)
{
    trial->has_nvml = dlopen("libnvidia-ml.so.1", RTLD_LAZY);
    bool goes_on = trial->has_nvml && trial->has_gpu && access(output, F_OK) == 0;
    for (int64_t due_ns = clock_now_ns() + READING_WAIT_NS; goes_on && clock_now_ns() < due_ns;) {
        clock_sleep(READING_POLL_NS);
        struct error ignored;
        struct trace trace = {0};
        sqlite3 *database = reader_open(output, &ignored);
        if (database && reader_load(database, &trace, &ignored) && trace.readings.count) {
            trial->has_clocks = trace.readings.items[0].sm_mhz;
            trial->has_activity = trace.readings.items[0].sm_activity >= 0;
            goes_on = false;
        }
        trace_free(&trace);
        sqlite3_close(database);
    }
}

static void become_program(struct trial_run *trial, const char *agent, const char *output,
                           FILE *messages)
{
    static const char *const plans[] = {
        "KAGENT_START",   "KAGENT_DELAY",          "KAGENT_DURATION",      "KAGENT_KEEP_LAST",
        "KAGENT_RECORDS", "KAGENT_READING_PERIOD", "CUDA_INJECTION64_PATH"};
    for (size_t i = 0; i < COUNT_OF(plans); i++)
        unsetenv(plans[i]);
    if (agent)
        setenv("CUDA_INJECTION64_PATH", agent, 1);
    setenv("KAGENT_OUTPUT", output, 1);
    setenv(PLAN_STALLS_VARIABLE, "1", 1);
    dup2(fileno(messages), STDERR_FILENO);
    alarm(LIMIT_SECONDS);
    use_gpu(trial);
    await_reading(trial, output);
    exit(EXIT_SUCCESS);
}

static void read_result(struct trial_run *trial, const char *output, FILE *messages)
{
    struct error ignored;
    struct trace trace = {0};
    sqlite3 *database = reader_open(output, &ignored);
    if (database && reader_load(database, &trace, &ignored) && trace.ops.count)
        trial->cupti_version = trace.processes.items[0].cupti_version;
    const struct trace_problem *problem = trace_problem_of(&trace, HEALTH_NO_STALLS);
    if (problem)
        error_set(&trial->why_no_stalls, "%s", problem->message);
    trial->has_stalls =
        !*trial->why_no_stalls.text && trace_setting_of(&trace, 0, PLAN_STALLS_VARIABLE);
    trace_free(&trace);
    sqlite3_close(database);
    rewind(messages);
    char line[sizeof trial->said.text];
    if (trial->has_gpu && fgets(line, sizeof line, messages)) {
        const char *reason = strstr(line, "not recording: ");
        reason = reason ? reason + strlen("not recording: ") : line;
        error_set(&trial->said, "%.*s", (int)strcspn(reason, "\n"), reason);
    }
}

void trial_run(struct trial_run *trial, const char *agent)
{
    const char *temporary = getenv("TMPDIR");
    char *folder = text_format("%s/ktrace-XXXXXX", temporary && *temporary ? temporary : "/tmp");
    struct trial_run *shared =
        mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    FILE *messages = tmpfile();
    *trial = (struct trial_run){.said = {"cannot make a temporary folder; set TMPDIR"}};
    if (shared != MAP_FAILED && messages && mkdtemp(folder)) {
        char *output = text_format("%s/trace.db", folder);
        fflush(NULL);
        pid_t child = fork();
        if (child == 0)
            become_program(shared, agent, output, messages);
        if (child > 0)
            waitpid(child, NULL, 0);
        *trial = *shared;
        read_result(trial, output, messages);
        unlink(output);
        rmdir(folder);
        free(output);
    }
    if (messages)
        fclose(messages);
    if (shared != MAP_FAILED)
        munmap(shared, sizeof *shared);
    free(folder);
}
