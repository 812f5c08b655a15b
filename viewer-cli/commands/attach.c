/* Records a process that is running already, and leaves it running. */
#include "base/clock.h"
#include "inject/inject.h"
#include "inject/process.h"
#include "transport/plan.h"
#include "transport/request.h"
#include "viewer-cli/commands/options.h"
#include "viewer-cli/commands/recorder.h"
#include "viewer-cli/commands/watcher.h"
#include "viewer-cli/render/output/words.h"
#include "viewer-cli/render/phrases/common.h"

#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#define POLL_NS (10 * MILLISECOND_NS)
#define ANSWER_WAIT_NS (60 * SECOND_NS)

struct attachment {
    int pid;
    int64_t length_ns, patience_ns;
    struct plan plan;
    struct request request;
};

static volatile sig_atomic_t is_interrupted;

static void note_interruption(int number)
{
    is_interrupted = number;
}

/* A launcher may have blocked them for all that it starts. */
static void catch_interruptions(void)
{
    static const int caught[] = {SIGINT, SIGTERM};
    sigset_t set;
    sigemptyset(&set);
    for (size_t i = 0; i < COUNT_OF(caught); i++) {
        signal(caught[i], note_interruption);
        sigaddset(&set, caught[i]);
    }
    sigprocmask(SIG_UNBLOCK, &set, NULL);
}

static bool check_process(int pid, struct error *error)
{
    if (!process_is_running(pid))
        return fail(error, "there is no such process");
    if (process_status(pid, "Tgid") != pid)
        return fail(error, "that is a thread; name its process");
    if (process_status(pid, "Uid") != geteuid())
        return fail(error, "it belongs to another user; run ktrace as that user");
    return !process_has_thread(pid, REQUEST_RECORDER) ||
           fail(error, "it is being recorded already");
}

static bool bring_agent(const struct attachment *attachment, struct error *error)
{
    char agent[PATH_MAX];
    int pid = attachment->pid;
    if (process_has_thread(pid, REQUEST_LISTENER))
        return true;
    if (process_has_library(pid, "/libc") && !process_has_library(pid, "/libcuda.so"))
        return fail(error, "it has not started CUDA; if it is a launcher, name one of its workers");
    if (!recorder_find_part("libkagent.so", "lib", agent, error))
        return false;
    return inject_library(pid, agent, "InitializeInjectionLate", attachment->patience_ns, error) ||
           fail(error,
                "%s. A program started with KAGENT_START=paused and CUDA_INJECTION64_PATH=%s needs "
                "no ptrace",
                error->text, agent);
}

static bool wake_agent(struct attachment *attachment, struct error *error)
{
    struct request *request = &attachment->request;
    request->state = REQUEST_MADE;
    request->cadence = attachment->plan.cadence;
    request->samples_stalls = attachment->plan.samples_stalls;
    request_update(attachment->pid, request);
    int64_t deadline_ns = clock_now_ns() + ANSWER_WAIT_NS;
    while (request->state == REQUEST_MADE) {
        if (!process_is_running(attachment->pid))
            return fail(error, "it ended");
        if (is_interrupted || clock_now_ns() > deadline_ns ||
            !request_read(attachment->pid, request))
            return fail(error, "its agent did not answer; is it stopped, or in another container?");
        clock_sleep(POLL_NS);
    }
    return request->state == REQUEST_GRANTED || fail(error, "%s", request->message.text);
}

static void let_it_record(const struct attachment *attachment)
{
    int64_t deadline_ns =
        attachment->length_ns ? clock_now_ns() + attachment->length_ns : INT64_MAX;
    if (!watcher_tell("recording") && (!attachment->length_ns || isatty(STDERR_FILENO)))
        render_error(words_of("recording process %d; Ctrl-C stops that, and leaves it running",
                              attachment->pid)
                         .text,
                     false);
    while (!is_interrupted && clock_now_ns() < deadline_ns &&
           process_has_thread(attachment->pid, REQUEST_RECORDER))
        clock_sleep(clamp64(deadline_ns - clock_now_ns(), 0, 5 * POLL_NS));
}

static bool record(struct attachment *attachment, const char *output, struct error *error)
{
    if (!check_process(attachment->pid, error) ||
        !request_reserve(attachment->pid, &attachment->request, error))
        return false;
    snprintf(attachment->request.output, sizeof attachment->request.output, "%s", output);
    struct ring *ring =
        bring_agent(attachment, error)
            ? recorder_open_trace(RING_ATTACHER, output, attachment->request.terms, error)
            : NULL;
    catch_interruptions();
    bool is_awake = ring && wake_agent(attachment, error);
    if (is_awake)
        let_it_record(attachment);
    request_withdraw(attachment->pid);
    signal(SIGINT, SIG_DFL);
    signal(SIGTERM, SIG_DFL);
    bool has_closed = ring && recorder_close_trace(ring, is_awake);
    /* So that the next attach finds it asleep. */
    for (int i = 0; has_closed && i < 100 && process_has_thread(attachment->pid, REQUEST_RECORDER);
         i++)
        clock_sleep(POLL_NS);
    return is_awake && (has_closed || fail(error, "the trace was not closed"));
}

static int run(struct invocation *invocation)
{
    struct attachment attachment = {.patience_ns = 10 * SECOND_NS};
    int64_t pid;
    char path[PATH_MAX];
    if (!options_read_integer(invocation, "PID", invocation->operands[0], 1, &pid) ||
        !option_length(invocation, "for", &attachment.length_ns) ||
        !option_length(invocation, "patience", &attachment.patience_ns) ||
        !recorder_export_options(invocation) || !plan_read(&attachment.plan, &invocation->error) ||
        !plan_expand_output(plan_output_pattern(), path, &invocation->error))
        return STATUS_USAGE;
    if (!attachment.length_ns && option_value(invocation, "duration"))
        attachment.length_ns = attachment.plan.duration_ns;
    attachment.pid = (int)min64(pid, INT32_MAX);
    char *output = recorder_absolute(path, false);
    bool ok = record(&attachment, output, &invocation->error);
    free(output);
    return ok ? STATUS_DONE
              : refuse(invocation, STATUS_BAD_INPUT, "cannot record process %d: %s", attachment.pid,
                       invocation->error.text);
}

const struct command attach_command = {
    .name = "attach",
    .operands = "PID",
    .least_operands = 1,
    .most_operands = 1,
    .summary = "record a process that is running already",
    .details =
        "Records a process of yours until Ctrl-C, and leaves it running. It wakes an agent that "
        "was started with KAGENT_START=paused, which is the way for production, or else loads one "
        "through ptrace as a debugger would.",
    .example = "ktrace attach 4711 --for 10s",
    .options =
        (const struct option_spec[]){
            {.name = "for", .value = "TIME", .help = "stop after this long"},
            RECORDER_EVERY_OPTION,
            {.name = "duration",
             .value = "TIME",
             .help = "with --every, the least length of a burst (default 0.5s); without, as --for"},

            RECORDER_OUTPUT_OPTION,
            RECORDER_KEEP_OPTION,
            RECORDER_STALLS_OPTION,
            RECORDER_RECORDS_OPTION,
            {.name = "patience",
             .value = "TIME",
             .help = "how long to wait for a safe point at which to load the agent (default 10s)"},
            {0},
        },
    .run = run,
};
