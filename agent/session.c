#include "agent/session.h"

#include "agent/handover.h"
#include "agent/publish.h"
#include "agent/recording.h"
#include "agent/say.h"
#include "base/clock.h"
#include "transport/plan.h"
#include "transport/request.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define TICK_NS (50 * MILLISECOND_NS)
#define TEND_PERIOD_NS (250 * MILLISECOND_NS)

static struct {
    pthread_mutex_t turn; /* between the keeper and exit; guards what follows */
    pid_t owner;
    struct plan plan;
    struct recording_spec spec;
    char output[PATH_MAX];
    char terms[PLAN_TERMS_BYTES];
    struct error failure; /* empty unless the plan could not be followed */
    bool is_over, has_exit_handler;
    int64_t start_due_ns, stop_due_ns, tend_due_ns; /* 0 for never */
    int64_t served_request;                         /* 0 unless `ktrace attach` is recording */
} session = {.turn = PTHREAD_MUTEX_INITIALIZER};

/* It is said again at exit, where a long run's output does not bury it. */
static void give_up(const struct error *error)
{
    session.failure = *error;
    say("not recording: %s", error->text);
}

/* Whoever attached is told through the trace, and the program's stderr is left alone. */
static void close_recording(bool at_exit)
{
    struct error message;
    recording_close(at_exit, &message);
    if (message.text[0] && !session.served_request)
        say("%s", message.text);
    session.served_request = session.stop_due_ns = 0;
}

static void finish(int status, void *unused)
{
    (void)unused;
    /* Flushing in a forked child hangs: CUPTI's worker thread did not come along. */
    if (getpid() != session.owner)
        return;
    int saved_errno = errno;
    pthread_mutex_lock(&session.turn);
    if (recording_is_open()) {
        recording_note_exit(status);
        close_recording(true);
    } else if (session.start_due_ns && !session.is_over) {
        say("recorded nothing: the program ended before KAGENT_DELAY had passed");
    } else if (*session.failure.text && !session.is_over) {
        say("not recording: %s", session.failure.text);
    }
    session.is_over = true;
    pthread_mutex_unlock(&session.turn);
    errno = saved_errno;
}

static bool open_recording(const struct recording_spec *spec, struct error *error)
{
    bool ok = recording_open(spec, error);
    session.tend_due_ns = clock_now_ns() + TEND_PERIOD_NS;
    /* Handlers run last to first, and ours must run before any that loading CUPTI added. */
    if (recording_is_open() && !session.has_exit_handler)
        session.has_exit_handler = on_exit(finish, NULL) == 0;
    return ok;
}

static void start_as_planned(void)
{
    struct error error;
    if (!open_recording(&session.spec, &error))
        give_up(&error);
    session.start_due_ns = 0;
    if (session.plan.duration_ns)
        session.stop_due_ns = clock_now_ns() + session.plan.duration_ns;
}

static void serve_request(struct request *request)
{
    struct recording_spec spec = {.agent_path = session.spec.agent_path,
                                  .output = request->output,
                                  .terms = request->terms,
                                  .is_late = true,
                                  .misses_nvtx = session.spec.misses_nvtx,
                                  .samples_stalls = request->samples_stalls,
                                  .cadence = request->cadence};
    bool ok = false;
    if (recording_is_open() || session.start_due_ns) {
        error_set(&request->message, "it has a recording of its own, into %s", session.output);
    } else {
        ok = open_recording(&spec, &request->message);
        session.served_request = recording_is_open() ? request->id : 0;
    }
    request->state = ok ? REQUEST_GRANTED : REQUEST_REFUSED;
    request_update(session.owner, request);
}

static void tick(void)
{
    struct request request;
    struct error error;
    bool has_request = request_read(session.owner, &request);
    int64_t now_ns = clock_now_ns();
    bool is_withdrawn =
        session.served_request && (!has_request || request.id != session.served_request);
    if (recording_is_open() &&
        (is_withdrawn || (session.stop_due_ns && now_ns >= session.stop_due_ns)))
        close_recording(false);
    if (session.start_due_ns && now_ns >= session.start_due_ns)
        start_as_planned();
    if (has_request && request.state == REQUEST_MADE)
        serve_request(&request);
    recording_read_reserves();
    if (!recording_is_open() || now_ns < session.tend_due_ns)
        return;
    session.tend_due_ns = now_ns + TEND_PERIOD_NS;
    if (recording_tend(&error))
        return;
    if (!session.served_request)
        give_up(&error);
    session.served_request = 0;
}

static void *keep(void *unused)
{
    pthread_setname_np(pthread_self(), REQUEST_LISTENER);
    for (int64_t sleep_ns = TICK_NS;;) {
        clock_sleep(sleep_ns);
        pthread_mutex_lock(&session.turn);
        if (!session.is_over)
            tick();
        sleep_ns = clamp64(recording_keep_time() - clock_now_ns(), 0, TICK_NS);
        pthread_mutex_unlock(&session.turn);
    }
    return unused;
}

/* The program may change its directory before a delayed start. */
static bool choose_output(struct error *error)
{
    char path[PATH_MAX];
    char here[PATH_MAX] = "";
    if (!plan_expand_output(plan_output_pattern(), path, error))
        return false;
    bool is_relative = *path != '/' && session.plan.delay_ns && getcwd(here, sizeof here);
    return snprintf(session.output, PATH_MAX, "%s%s%s", here, is_relative ? "/" : "", path) <
               PATH_MAX ||
           fail(error, "the output's path is too long");
}

static void follow_plan(void)
{
    struct error error;
    if (!plan_read(&session.plan, &error) || !choose_output(&error)) {
        give_up(&error);
        return;
    }
    plan_terms(&session.plan, session.terms);
    session.spec.output = session.output;
    session.spec.terms = session.terms;
    session.spec.is_late = session.plan.delay_ns;
    session.spec.has_windows = session.plan.start == START_PROFILER;
    session.spec.times_whole_graphs = session.plan.times_whole_graphs;
    session.spec.samples_stalls = session.plan.samples_stalls;
    session.spec.cadence = session.plan.cadence;
    session.spec.is_held = getenv(PLAN_HELD_VARIABLE);
    if (session.plan.start == START_PAUSED)
        return;
    if (session.plan.delay_ns) {
        session.start_due_ns = clock_now_ns() + session.plan.delay_ns;
        recording_reserve();
    } else {
        start_as_planned();
    }
}

void session_start(const char *agent_path, bool is_late, bool misses_nvtx)
{
    struct error error;
    publish_start_ns();
    say_remember_stderr();
    pthread_mutex_lock(&session.turn);
    session.owner = getpid();
    session.spec = (struct recording_spec){.agent_path = agent_path, .misses_nvtx = misses_nvtx};
    pthread_atfork(NULL, NULL, publish_forget);
    on_exit(finish, NULL);
    if (!handover_start_thread(keep, &error))
        give_up(&error);
    else if (!is_late)
        follow_plan();
    pthread_mutex_unlock(&session.turn);
}
