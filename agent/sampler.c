#include "agent/sampler.h"

#include "agent/handover.h"
#include "agent/publish.h"
#include "agent/python_layout.h"
#include "agent/thread_status.h"
#include "agent/watched.h"
#include "base/clock.h"
#include "transport/plan.h"

#include <dirent.h>
#include <errno.h>
#include <semaphore.h>
#include <stdlib.h>

/* All of these are choices that bound the cost. */
#define SURVEY_PERIOD_NS (50 * MILLISECOND_NS)
#define FLUSH_PERIOD_NS (250 * MILLISECOND_NS)
#define QUIET_NS (500 * MILLISECOND_NS)
#define LONGEST_REST_NS (50 * MILLISECOND_NS)

enum {
    MOST_OTHERS = 32,
    SURVEYED_THREADS = 1024,
    SLOWER_WHILE_FED = 4, /* times the period, while some thread has been launching all along */
    BUSY_FRACTION = 20,   /* a native thread is of interest if it runs for this part of the time */
};

struct sampler {
    int64_t period_ns;
    int64_t surveyed_ns, flushed_ns, unfed_ns;
    struct round round;
    struct watched feeders[MOST_FEEDERS];
    struct watched others[MOST_OTHERS]; /* for which a feeder may be waiting */
    struct {
        uint32_t thread;
        int64_t cpu_ns;
    } surveyed[SURVEYED_THREADS];
};

static struct {
    struct sampler *sampler;
    atomic_bool is_watching, must_stop;
    sem_t wake, has_stopped;
} own;

static void let_go(struct sampler *sampler, struct watched *watched)
{
    (void)sampler;
    watched_flush(watched);
    stack_tap_close(watched->tap);
    free(watched->copy);
    *watched = (struct watched){0};
}

/* Under Python, only the long calls of threads that use CUDA get native stacks. */
static void take_on(struct sampler *sampler, struct watched *watched, uint32_t thread,
                    struct feeder *feeder)
{
    *watched =
        (struct watched){.thread = thread, .feeder = feeder, .ran_ns = sampler->round.now_ns};
    watched->is_in_python = python.layout;
    watched->copy = python.layout && !feeder ? NULL : malloc(sizeof *watched->copy);
    if (watched->copy)
        watched->copy->registers[COPIED_INTERPRETER] = python.module;
    if (watched->copy && !python.layout)
        watched->tap = stack_tap_open(thread, sampler->period_ns, STACK_COPY_WORDS);
}

/* Where there is no room, it takes the place of the one that has slept for longest. */
static void add_other(struct sampler *sampler, uint32_t thread)
{
    struct watched *oldest = sampler->others;
    for (size_t i = 0; i < MOST_FEEDERS; i++)
        if (sampler->feeders[i].thread == thread)
            return;
    for (struct watched *other = sampler->others; other < sampler->others + MOST_OTHERS; other++) {
        if (other->thread == thread)
            return;
        oldest = other->ran_ns < oldest->ran_ns ? other : oldest;
    }
    if (oldest->ran_ns > sampler->round.now_ns - QUIET_NS || thread == publish_thread())
        return;
    let_go(sampler, oldest);
    take_on(sampler, oldest, thread, NULL);
}

static void survey_native_threads(struct sampler *sampler, int64_t passed_ns)
{
    DIR *folder = opendir("/proc/self/task");
    for (struct dirent *entry;
         folder && (entry = readdir(folder));) { /* NOLINT(concurrency-mt-unsafe) */
        uint32_t thread = (uint32_t)strtoul(entry->d_name, NULL, 10);
        __typeof__(*sampler->surveyed) *known = &sampler->surveyed[thread % SURVEYED_THREADS];
        int64_t cpu_ns = thread ? thread_cpu_ns(thread) : -1;
        if (cpu_ns < 0)
            continue;
        if (known->thread == thread && BUSY_FRACTION * (cpu_ns - known->cpu_ns) > passed_ns)
            add_other(sampler, thread);
        known->thread = thread;
        known->cpu_ns = cpu_ns;
    }
    if (folder)
        closedir(folder);
}

static void survey(struct sampler *sampler, bool with_native)
{
    struct round *round = &sampler->round;
    round->python_count = python_threads_list(round->python_threads, MOST_PYTHON_THREADS);
    for (size_t i = 0; i < round->python_count; i++)
        if (round->python_threads[i].id)
            add_other(sampler, round->python_threads[i].id);
    if (with_native)
        survey_native_threads(sampler, round->now_ns - sampler->surveyed_ns);
    sampler->surveyed_ns = with_native ? round->now_ns : sampler->surveyed_ns;
    round->lacks_thread = false;
}

static void take_on_feeder(struct sampler *sampler, size_t slot)
{
    uint32_t thread = feeders[slot].thread;
    for (struct watched *other = sampler->others; other < sampler->others + MOST_OTHERS; other++)
        if (other->thread == thread)
            let_go(sampler, other);
    take_on(sampler, &sampler->feeders[slot], thread, &feeders[slot]);
    survey(sampler, false);
}

/* Returns a bit for each kind of thing that they are doing. */
static unsigned look_at_feeders(struct sampler *sampler)
{
    unsigned doings = 0;
    for (size_t slot = 0; slot < MOST_FEEDERS; slot++) {
        struct watched *watched = &sampler->feeders[slot];
        if (!watched->thread && feeders[slot].thread)
            take_on_feeder(sampler, slot);
        if (!watched->thread)
            continue;
        enum watched_doing doing = watched_look(watched, &sampler->round);
        doings |= 1U << doing;
        if (doing == WATCHED_ENDED) {
            let_go(sampler, watched);
            feeders[slot].thread = 0;
        }
    }
    return doings;
}

static void look(struct sampler *sampler)
{
    int64_t now_ns = sampler->round.now_ns;
    unsigned doings = look_at_feeders(sampler);
    if (doings & 1U << WATCHED_FEEDS)
        return;
    sampler->unfed_ns = now_ns;
    if (!(doings & 1U << WATCHED_SLEEPS))
        return;
    if (now_ns - sampler->surveyed_ns >= SURVEY_PERIOD_NS)
        survey(sampler, true);
    else if (sampler->round.lacks_thread)
        survey(sampler, false);
    for (struct watched *other = sampler->others; other < sampler->others + MOST_OTHERS; other++)
        if (other->thread && watched_look(other, &sampler->round) == WATCHED_ENDED)
            let_go(sampler, other);
}

static void for_each(struct sampler *sampler,
                     void (*act)(struct sampler *sampler, struct watched *watched))
{
    for (size_t i = 0; i < MOST_FEEDERS; i++)
        act(sampler, &sampler->feeders[i]);
    for (size_t i = 0; i < MOST_OTHERS; i++)
        act(sampler, &sampler->others[i]);
}

/* So that a live trace shows where a program hangs. */
static void flush(struct sampler *sampler, struct watched *watched)
{
    if (sampler->round.now_ns - watched->sample.start_ns >= FLUSH_PERIOD_NS)
        watched_flush(watched);
}

static void rest(int64_t length_ns)
{
    int64_t until_ns = clock_read_ns(CLOCK_REALTIME) + length_ns;
    if (own.is_watching)
        clock_sleep(length_ns);
    else
        sem_timedwait(&own.wake, &(struct timespec){until_ns / SECOND_NS, until_ns % SECOND_NS});
}

static void *sample(void *unused)
{
    struct sampler *sampler = own.sampler;
    struct round *round = &sampler->round;
    pthread_setname_np(pthread_self(), "ktrace-sampler");
    python_threads_prepare();
    while (!own.must_stop) {
        bool was_watching = own.is_watching;
        bool is_fed = round->now_ns - sampler->unfed_ns > SURVEY_PERIOD_NS;
        rest(was_watching ? min64(sampler->period_ns * (is_fed ? SLOWER_WHILE_FED : 1), QUIET_NS)
                          : LONGEST_REST_NS);
        round->previous_ns = round->now_ns;
        round->now_ns = clock_now_ns();
        if (was_watching && own.is_watching) {
            look(sampler);
        } else {
            for_each(sampler, let_go);
            sampler->unfed_ns = round->now_ns;
        }
        if (round->now_ns - sampler->flushed_ns >= FLUSH_PERIOD_NS) {
            for_each(sampler, flush);
            sampler->flushed_ns = round->now_ns;
        }
    }
    for_each(sampler, let_go);
    sem_post(&own.has_stopped);
    return unused;
}

void sampler_start(void)
{
    struct plan plan;
    struct error error;
    if (!plan_read(&plan, &error) || !plan.sample_period_ns ||
        !(own.sampler = calloc(1, sizeof *own.sampler)))
        return;
    own.sampler->period_ns = max64(plan.sample_period_ns, 100 * MICROSECOND_NS);
    own.sampler->round.now_ns = own.sampler->unfed_ns = clock_now_ns();
    own.must_stop = own.is_watching = false;
    sem_init(&own.wake, 0, 0);
    sem_init(&own.has_stopped, 0, 0);
    if (handover_start_thread(sample, &error))
        return;
    free(own.sampler);
    own.sampler = NULL;
}

void sampler_watch(bool is_on)
{
    own.is_watching = is_on;
    if (own.sampler && is_on)
        sem_post(&own.wake);
}

void sampler_stop(void)
{
    if (!own.sampler)
        return;
    own.must_stop = true;
    sem_post(&own.wake);
    while (sem_wait(&own.has_stopped) != 0 && errno == EINTR)
        continue;
    free(own.sampler);
    own.sampler = NULL;
}
