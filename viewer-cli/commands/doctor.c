#include "viewer-cli/render/answers/doctor.h"

#include "inject/permission.h"
#include "transport/plan.h"
#include "viewer-cli/commands/options.h"
#include "viewer-cli/commands/recorder.h"
#include "viewer-cli/commands/trial_run.h"

#include <errno.h>
#include <inttypes.h>
#include <libgen.h>
#include <limits.h>
#include <string.h>
#include <sys/statvfs.h>
#include <unistd.h>

#define LITTLE_ROOM_BYTES (UINT64_C(100) << 20)

/* Takes the new string `detail`. `help` may be NULL. */
static void add_check(doctor_checks *checks, const char *name, enum check_result result,
                      char *detail, const char *help)
{
    struct doctor_check check = {.name = name, .result = result, .help = help};
    check.detail = detail;
    array_push(checks, check);
}

static bool check_part(doctor_checks *checks, const char *name, const char *file,
                       const char *folder, char *path)
{
    struct error error;
    char resolved[PATH_MAX];
    bool is_program = strcmp(folder, "bin") == 0;
    bool ok = recorder_find_part(file, folder, path, &error) &&
              (!is_program || access(path, X_OK) == 0 ||
               fail(&error, "%s cannot be run: %s", path, strerror(errno)));
    add_check(checks, name, ok ? CHECK_OK : CHECK_FAILED,
              !ok ? text_copy(error.text) : text_copy(realpath(path, resolved) ? resolved : path),
              ok ? NULL : "build with a CUDA toolkit, and copy or install all three parts");
    return ok;
}

static void check_readings(doctor_checks *checks, const struct trial_run *trial)
{
    if (!trial->cupti_version)
        add_check(checks, "NVML", CHECK_SKIPPED, text_copy("trying it needs the parts above"),
                  NULL);
    else if (trial->has_clocks)
        add_check(checks, "NVML", CHECK_OK,
                  text_copy(trial->has_activity
                                ? "clocks and activity were read"
                                : "clocks were read; this GPU or driver gives no activity"),
                  NULL);
    else
        add_check(checks, "NVML", CHECK_WARNING,
                  text_format("%s, so traces will not show throttling",
                              trial->has_nvml ? "it gave no clocks"
                                              : "libnvidia-ml.so.1 cannot be loaded"),
                  trial->has_nvml ? "check that nvidia-smi shows them"
                                  : "it comes with the driver; in a container, add utility to "
                                    "NVIDIA_DRIVER_CAPABILITIES");
}

static void check_stalls(doctor_checks *checks, const struct trial_run *trial)
{
    if (trial->has_stalls)
        add_check(checks, "stalls", CHECK_OK, text_copy("--stalls can sample the first GPU"), NULL);
    else if (*trial->why_no_stalls.text)
        add_check(checks, "stalls", CHECK_WARNING, text_copy(trial->why_no_stalls.text),
                  "only --stalls needs that");
    else
        add_check(checks, "stalls", CHECK_SKIPPED, text_copy("trying it needs the parts above"),
                  NULL);
}

static void check_recording(doctor_checks *checks, const char *agent)
{
    struct trial_run trial;
    trial_run(&trial, agent);
    if (trial.has_gpu)
        add_check(checks, "driver", CHECK_OK,
                  text_format("for CUDA %d.%d, with %d GPU(s)", trial.driver_version / 1000,
                              trial.driver_version % 1000 / 10, trial.gpus),
                  NULL);
    else if (trial.has_driver)
        add_check(checks, "driver", CHECK_FAILED, text_copy(trial.said.text),
                  "check nvidia-smi, CUDA_VISIBLE_DEVICES, and that you may open /dev/nvidia*");
    else
        add_check(
            checks, "driver", CHECK_FAILED,
            text_copy(*trial.said.text ? trial.said.text : "libcuda.so.1 cannot be loaded"),
            "install NVIDIA's driver, or give this container a GPU; reading traces needs neither");
    if (trial.cupti_version)
        add_check(checks, "CUPTI", CHECK_OK,
                  text_format("API version %" PRId64 "; a test program was recorded",
                              trial.cupti_version),
                  NULL);
    else if (agent && trial.has_gpu)
        add_check(checks, "CUPTI", CHECK_FAILED,
                  text_copy(*trial.said.text ? trial.said.text : "a test program was not recorded"),
                  "install a CUPTI no newer than the driver (the toolkit's, or pip's "
                  "nvidia-cuda-cupti), and give its path in KAGENT_CUPTI");
    else
        add_check(checks, "CUPTI", CHECK_SKIPPED, text_copy("trying it needs the parts above"),
                  NULL);
    check_readings(checks, &trial);
    check_stalls(checks, &trial);
}

static void check_variables(doctor_checks *checks)
{
    const char *injected = getenv("CUDA_INJECTION64_PATH");
    if (injected && *injected && !strstr(injected, "libkagent.so"))
        add_check(checks, "variables", CHECK_FAILED,
                  text_format("CUDA_INJECTION64_PATH names %s", injected),
                  "unset it: a process can have only one profiler");
    else
        add_check(checks, "variables", CHECK_OK, text_copy("no other profiler is set"), NULL);
}

static void check_permissions(doctor_checks *checks)
{
    if (access("/dev/shm", W_OK) != 0)
        add_check(checks, "permissions", CHECK_WARNING, text_copy("/dev/shm is not writable"),
                  "mount one, if you need \"ktrace attach\"");
    else if (inject_obstacle())
        add_check(checks, "permissions", CHECK_WARNING,
                  text_format("no ptrace: %s", inject_obstacle()),
                  "\"ktrace attach\" still works on programs started with KAGENT_START=paused");
    else
        add_check(checks, "permissions", CHECK_OK,
                  text_copy("no setting forbids \"ktrace attach\""), NULL);
}

static void check_output(doctor_checks *checks)
{
    static const char help[] = "choose another path with KAGENT_OUTPUT or -o";
    char path[PATH_MAX];
    struct error error;
    if (!plan_expand_output(plan_output_pattern(), path, &error)) {
        add_check(checks, "output", CHECK_WARNING, text_copy(error.text),
                  "see that the launcher sets it");
        return;
    }
    char *copy = text_copy(path);
    const char *folder = dirname(copy);
    struct statvfs disk;
    if (access(folder, W_OK | X_OK) != 0 || statvfs(folder, &disk) != 0)
        add_check(checks, "output", CHECK_FAILED,
                  text_format("cannot write %s: %s", path, strerror(errno)), help);
    else if (disk.f_bavail * disk.f_frsize < LITTLE_ROOM_BYTES)
        add_check(checks, "output", CHECK_WARNING,
                  text_format("the disk of %s has under 100 MiB free", path), help);
    else
        add_check(checks, "output", CHECK_OK, text_format("%s can be written", path), NULL);
    free(copy);
}

static int run(struct invocation *invocation)
{
    char agent[PATH_MAX];
    char collector[PATH_MAX];
    doctor_checks checks = {0};
    if (!recorder_export_options(invocation))
        return STATUS_USAGE;
    bool has_parts = check_part(&checks, "agent", "libkagent.so", "lib", agent);
    has_parts &= check_part(&checks, "collector", "kcollect", "bin", collector);
    check_recording(&checks, has_parts ? agent : NULL);
    check_variables(&checks);
    check_permissions(&checks);
    check_output(&checks);
    (invocation->as_json ? render_doctor_json : render_doctor_text)(&checks);
    int status = STATUS_DONE;
    array_each (check, &checks) {
        status = check->result == CHECK_FAILED ? STATUS_CHECK_FAILED : status;
        free(check->detail);
    }
    array_free(&checks);
    return status;
}

const struct command doctor_command = {
    .name = "doctor",
    .operands = "",
    .traits = COMMAND_JSON,
    .summary = "check that recording can work here",
    .details =
        "Checks the driver, CUPTI, NVML, stalls, the agent and the collector by recording a tiny "
        "program, and then the permissions and the output path. Says how to mend each, and "
        "exits with 1 if one failed.",
    .example = "ktrace doctor -o /scratch/trace.db",
    .options = (const struct option_spec[]){{.name = "output",
                                             .value = "FILE",
                                             .help = "the trace that you mean to write",
                                             .letter = 'o'},
                                            {0}},
    .run = run,
};
