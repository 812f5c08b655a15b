#include "agent/handover.h"

#include "base/clock.h"
#include "transport/launch.h"
#include "transport/plan.h"
#include "transport/request.h"

#include <errno.h>
#include <semaphore.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define FINISH_WAIT_NS (2 * SECOND_NS)

static struct {
    struct ring *ring;
    struct ring *retired[2];
    size_t ring_bytes; /* the same for all three */
    sem_t is_released, has_answered;
} own;

static size_t mapped_bytes(void)
{
    return sizeof(struct ring) + own.ring_bytes;
}

static void await(sem_t *semaphore)
{
    while (sem_wait(semaphore) != 0 && errno == EINTR)
        continue;
}

/* The collector takes this thread's end for the end of the process, so no thread of the program's
 * can stand in for it. */
static void *be_present(void *unused)
{
    struct ring *ring = own.ring;
    pthread_setname_np(pthread_self(), REQUEST_RECORDER);
    pthread_mutex_lock(&ring->producer_alive);
    sem_post(&own.has_answered);
    ring_prefault(ring);
    await(&own.is_released);
    pthread_mutex_unlock(&ring->producer_alive);
    sem_post(&own.has_answered);
    return unused;
}

bool handover_start_thread(void *(*run)(void *), struct error *error)
{
    sigset_t all;
    sigset_t saved;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &saved);
    pthread_t thread;
    int failure = pthread_create(&thread, NULL, run, NULL);
    pthread_sigmask(SIG_SETMASK, &saved, NULL);
    if (failure)
        return fail(error, "cannot start a thread: %s", strerror(failure));
    pthread_detach(thread);
    return true;
}

struct ring *handover_open(const char *agent_path, const char *output, const char *terms,
                           struct error *error)
{
    int descriptor;
    struct plan plan;
    if (!own.ring_bytes) {
        plan_read(&plan, error);
        own.ring_bytes = plan.ring_bytes;
    }
    own.ring = ring_create(RING_AGENT, own.ring_bytes, &descriptor, error);
    if (!own.ring)
        return NULL;
    /* A forked child has no use for the ring, and would keep its memory alive. */
    madvise(own.ring, mapped_bytes(), MADV_DONTFORK);
    sem_init(&own.is_released, 0, 0);
    sem_init(&own.has_answered, 0, 0);
    if (handover_start_thread(be_present, error)) {
        await(&own.has_answered);
        if (!launch_collector(agent_path, output, terms, descriptor, error))
            handover_close();
    } else {
        munmap(own.ring, mapped_bytes());
        own.ring = NULL;
    }
    close(descriptor);
    return own.ring;
}

bool handover_finish(struct error *message)
{
    atomic_store(&own.ring->finished, 1);
    if (!launch_await(own.ring, RING_DONE, FINISH_WAIT_NS, message))
        return fail(message, "%s%s",
                    atomic_load(&own.ring->state) == RING_FAILED ? "not recording: " : "",
                    message->text);
    error_set(message, "%.*s", (int)sizeof own.ring->message - 1, own.ring->message);
    return true;
}

/* A thread of the program's may be in the middle of a record, so blank pages take the ring's place,
 * and go only two rings later. */
void handover_close(void)
{
    sem_post(&own.is_released);
    await(&own.has_answered);
    if (own.retired[0])
        munmap(own.retired[0], mapped_bytes());
    own.retired[0] = own.retired[1];
    own.retired[1] = own.ring;
    if (mmap(own.ring, mapped_bytes(), PROT_READ | PROT_WRITE,
             MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0) == MAP_FAILED)
        own.retired[1] = NULL;
    own.ring = NULL;
}
