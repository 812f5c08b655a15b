#include "agent/session.h"

#include "agent/activity.h"
#include "agent/calls.h"
#include "agent/describe.h"
#include "agent/libraries.h"
#include "agent/publish.h"
#include "agent/say.h"
#include "base/clock.h"
#include "transport/launch.h"

#include <errno.h>
#include <semaphore.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#define RING_BYTES ((size_t)32 << 20)
#define FLUSH_PERIOD_NS (250 * MILLISECOND_NS)
#define EXIT_WAIT_NS (2 * SECOND_NS)

static struct {
    struct ring *ring;
    pid_t owner;
    sem_t keeper_is_ready;
    pthread_mutex_t turn; /* between the keeper and exit; guards what follows */
    bool has_collector;
    bool uses_cupti;
    bool is_over;
} session = {.turn = PTHREAD_MUTEX_INITIALIZER};

static void give_up(const char *reason)
{
    publish_to(NULL);
    if (session.uses_cupti)
        activity_stop();
    session.is_over = true;
    say("not recording: %s", reason);
}

static void tend(void)
{
    struct error error;
    if (session.is_over || !session.has_collector)
        return;
    if (!launch_collector_is_well(session.ring, &error))
        give_up(error.text);
    else if (session.uses_cupti)
        activity_flush(false); /* CUPTI's own periodic flush delivers only full buffers */
}

/* Never returns: the collector takes this thread's end for the end of the process. */
static void *keep(void *unused)
{
    pthread_setname_np(pthread_self(), "kagent");
    pthread_mutex_lock(&session.ring->producer_alive);
    sem_post(&session.keeper_is_ready);
    ring_prefault(session.ring);
    for (;;) {
        clock_sleep(FLUSH_PERIOD_NS);
        pthread_mutex_lock(&session.turn);
        tend();
        pthread_mutex_unlock(&session.turn);
    }
    return unused;
}

static bool start_keeper(struct error *error)
{
    /* The thread inherits this mask, and so never takes a signal meant for the program. */
    sigset_t all;
    sigset_t saved;
    sigfillset(&all);
    sem_init(&session.keeper_is_ready, 0, 0);
    pthread_sigmask(SIG_SETMASK, &all, &saved);
    pthread_t thread;
    int failure = pthread_create(&thread, NULL, keep, NULL);
    pthread_sigmask(SIG_SETMASK, &saved, NULL);
    if (failure)
        return fail(error, "cannot start a thread: %s", strerror(failure));
    pthread_detach(thread);
    while (sem_wait(&session.keeper_is_ready) != 0 && errno == EINTR)
        continue;
    return true;
}

static void close_recording(void)
{
    if (session.uses_cupti)
        activity_flush(true);
    publish_to(NULL);
    atomic_store(&session.ring->finished, 1);
    struct error error;
    if (!launch_await(session.ring, RING_DONE, EXIT_WAIT_NS, &error))
        say("%s%s", atomic_load(&session.ring->state) == RING_FAILED ? "not recording: " : "",
            error.text);
    else if (session.ring->message[0] && session.uses_cupti)
        say("%s", session.ring->message);
}

static void finish(void)
{
    /* Flushing in a forked child hangs: CUPTI's worker thread did not come along. */
    if (getpid() != session.owner)
        return;
    int saved_errno = errno;
    pthread_mutex_lock(&session.turn);
    if (!session.is_over)
        close_recording();
    session.is_over = true;
    pthread_mutex_unlock(&session.turn);
    errno = saved_errno;
}

static bool meet_collector(const char *agent_path, struct error *error)
{
    int descriptor;
    session.ring = ring_create(RING_AGENT, RING_BYTES, &descriptor, error);
    if (!session.ring)
        return false;
    /* A forked child has no use for the ring, and would keep its memory alive. */
    madvise(session.ring, sizeof *session.ring + RING_BYTES, MADV_DONTFORK);
    session.has_collector =
        start_keeper(error) &&
        launch_collector(agent_path, launch_default_output(), descriptor, error);
    close(descriptor);
    return session.has_collector;
}

static bool start_cupti(struct error *error)
{
    session.uses_cupti = calls_start(error) && activity_start(error);
    if (!session.uses_cupti)
        activity_stop();
    return session.uses_cupti;
}

static void start(const char *agent_path)
{
    struct error reason;
    struct error error;
    bool has_cupti = libraries_load(&reason) && calls_subscribe(&reason);
    /* Without CUPTI a trace would be empty, and is not worth moving an earlier one aside. `ktrace
     * run` has done that already, and its trace should say what became of each process. */
    if (!has_cupti && !getenv(LAUNCH_HELD_VARIABLE)) {
        give_up(reason.text);
        return;
    }
    if (!meet_collector(agent_path, &error)) {
        calls_stop();
        give_up(error.text);
        return;
    }
    pthread_atfork(NULL, NULL, publish_forget);
    publish_to(session.ring);
    describe_process();
    if (!has_cupti || !start_cupti(&reason)) {
        calls_stop();
        publish_health(HEALTH_NOT_RECORDING, 0, reason.text);
        say("not recording: %s", reason.text);
    }
    atexit(finish);
}

void session_start(const char *agent_path)
{
    publish_start_ns();
    say_remember_stderr();
    session.owner = getpid();
    pthread_mutex_lock(&session.turn);
    start(agent_path);
    pthread_mutex_unlock(&session.turn);
}
