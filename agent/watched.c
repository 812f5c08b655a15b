#include "agent/watched.h"

#include "agent/peek.h"
#include "agent/publish.h"
#include "agent/python_layout.h"
#include "agent/stacks.h"
#include "base/number.h"

/* A choice. A thread that left CUDA this recently is launching, and its next call has its stack. */
#define LAUNCHING_NS (200 * MICROSECOND_NS)

/* Choices too. A tap interrupts its thread and a deep copy is dear, so a thread under Python has
 * them only once it has stayed at one line, and a loop of quick launches pays nothing. */
#define LONG_CALL_NS (2 * MILLISECOND_NS)
#define LONG_SLEEP_NS (10 * MILLISECOND_NS)
#define PYTHON_TAP_PERIOD_NS (4 * MILLISECOND_NS)
#define UNUSED_TAP_NS (250 * MILLISECOND_NS)

void watched_flush(struct watched *watched)
{
    static char text[STACK_COPY_TEXT_BYTES];
    if (watched->sample.end_ns > watched->sample.start_ns)
        publish(&(struct record){.type = RECORD_SAMPLE,
                                 .as.sample = watched->sample,
                                 .text = watched->has_copy ? stack_copy_encode(watched->copy, text)
                                                           : NULL});
    watched->sample.start_ns = watched->sample.end_ns;
}

static uint64_t python_stack_of(uint32_t thread, const struct round *round)
{
    for (size_t i = 0; i < round->python_count; i++)
        if (round->python_threads[i].id == thread)
            return stacks_take_python(round->python_threads[i].state);
    return 0;
}

/* A thread that is ready to run, and has mostly not, lacks a CPU; unless it has only just woken. */
static struct thread_status status_of(const struct watched *watched, int64_t ran_ns,
                                      int64_t passed_ns)
{
    struct thread_status status = {.state = THREAD_RUNNING};
    bool mostly_ran = 2 * ran_ns >= passed_ns;
    if (10 * ran_ns >= 9 * passed_ns)
        return status;
    if (!thread_status_read(watched->thread, &status))
        status.state = mostly_ran ? THREAD_RUNNING : THREAD_WAITING;
    else if (status.state == THREAD_RUNNING && !mostly_ran && !(watched->is_asleep && ran_ns))
        status.state = THREAD_DESCHEDULED;
    return status;
}

static struct record_sample sample_of(const struct watched *watched,
                                      const struct thread_status *status, struct round *round)
{
    struct record_sample sample = {.stack = python_stack_of(watched->thread, round),
                                   .thread = watched->thread,
                                   .state = (uint16_t)status->state,
                                   .wait = (uint16_t)status->wait};
    if (python_is_lock(status->futex)) {
        sample.state = THREAD_GIL;
        sample.wait = WAITS_UNKNOWN;
        sample.holder =
            python_lock_holder(status->futex, round->python_threads, round->python_count);
        round->lacks_thread |= !sample.holder;
    } else if (sample.state == THREAD_RUNNING && sample.stack && python_is_collecting()) {
        sample.state = THREAD_GC;
    } else if (sample.state == THREAD_RUNNING && !sample.stack && watched->feeder) {
        sample.stack = stacks_take_backward_pass();
    }
    return sample;
}

static void copy_sleeper(struct watched *watched, size_t words)
{
    struct stack_copy *copy = watched->copy;
    copy->registers[COPIED_PLACE] = watched->status.place;
    copy->registers[COPIED_STACK_POINTER] = watched->status.stack_pointer;
    copy->registers[COPIED_FRAME_POINTER] = 0;
    copy->count =
        peek_some(watched->status.stack_pointer, copy->words, words * sizeof *copy->words) /
        sizeof *copy->words;
    watched->has_copy = true;
}

/* One that runs keeps its last stack while no newer one comes, as in a long system call. */
static void copy_stack(struct watched *watched, bool went_on)
{
    if (watched->status.stack_pointer) {
        stack_tap_take(watched->tap, NULL);
        copy_sleeper(watched, STACK_COPY_WORDS);
    } else {
        watched->has_copy =
            stack_tap_take(watched->tap, watched->copy) || (watched->has_copy && went_on);
    }
}

/* A tap's copy is from some time since the last look. So it is taken to lie under the Python stack
 * only if that has stayed the same, and stands for the time since the copy before it. */
static void copy_under_python(struct watched *watched, int64_t now_ns)
{
    bool is_long = watched->sample.stack && watched->sample.state == THREAD_RUNNING &&
                   now_ns - watched->arrived_ns >= LONG_CALL_NS;
    if (is_long && !watched->tap_wanted_ns)
        watched->tap = stack_tap_open(watched->thread, PYTHON_TAP_PERIOD_NS, STACK_COPY_MOST_WORDS);
    watched->tap_wanted_ns = is_long ? now_ns : watched->tap_wanted_ns;
    if (!stack_tap_take(watched->tap, is_long ? watched->copy : NULL))
        return;
    watched->has_copy = !python_has_code_at(watched->copy->registers[COPIED_PLACE]);
    watched_flush(watched);
    watched->has_copy = false;
}

static void close_unused_tap(struct watched *watched, int64_t now_ns)
{
    if (!watched->tap_wanted_ns || now_ns - watched->tap_wanted_ns < UNUSED_TAP_NS)
        return;
    stack_tap_close(watched->tap);
    watched->tap = NULL;
    watched->tap_wanted_ns = 0;
}

/* A thread that has not run since the last look still has the registers that it had then. */
static void copy_long_sleeper(struct watched *watched, int64_t now_ns)
{
    if (watched->copy && !watched->has_copy && watched->sample.stack &&
        watched->sample.state != THREAD_GIL && watched->status.stack_pointer &&
        now_ns - watched->arrived_ns >= LONG_SLEEP_NS)
        copy_sleeper(watched, STACK_COPY_MOST_WORDS);
}

static bool wants_cpu(const struct record_sample *sample)
{
    return sample->state == THREAD_RUNNING || sample->state == THREAD_DESCHEDULED;
}

/* `from_ns` is the earliest that the thread can have been doing what it does now. */
static void add_sample(struct watched *watched, struct round *round, int64_t from_ns,
                       int64_t ran_ns, int64_t passed_ns)
{
    struct thread_status status = status_of(watched, ran_ns, passed_ns);
    struct record_sample next = sample_of(watched, &status, round);
    struct record_sample *last = &watched->sample;
    bool sleeps = status.state == THREAD_WAITING || status.state == THREAD_IO;
    bool follows = last->end_ns >= from_ns;
    /* It fell asleep once it had run. */
    if (sleeps && !watched->is_asleep)
        from_ns = max64(from_ns, min64(round->now_ns - passed_ns + ran_ns, round->now_ns));
    last->end_ns = follows ? max64(last->end_ns, from_ns) : last->end_ns;
    if (!follows || watched->has_copy || (watched->copy && !watched->is_in_python) ||
        next.stack != last->stack || next.state != last->state || next.wait != last->wait ||
        next.holder != last->holder) {
        watched_flush(watched);
        next.start_ns = max64(from_ns, last->end_ns);
        /* On a crowded host, a long call loses its CPU again and again. */
        if (!follows || next.stack != last->stack || !wants_cpu(&next) || !wants_cpu(last))
            watched->arrived_ns = round->now_ns;
        *last = next;
        watched->has_copy &= !watched->is_in_python;
    }
    last->end_ns = round->now_ns;
    watched->status = status;
    if (watched->copy && watched->is_in_python)
        copy_under_python(watched, round->now_ns);
    else if (watched->copy)
        copy_stack(watched, follows && !watched->is_asleep);
    watched->is_asleep = sleeps;
}

enum watched_doing watched_look(struct watched *watched, struct round *round)
{
    int64_t cpu_ns = thread_cpu_ns(watched->thread);
    if (cpu_ns < 0)
        return WATCHED_ENDED;
    int64_t ran_ns = cpu_ns - watched->cpu_ns;
    int64_t passed_ns = round->now_ns - watched->seen_ns;
    bool was_seen = watched->seen_ns == round->previous_ns;
    watched->cpu_ns = cpu_ns;
    watched->seen_ns = round->now_ns;
    watched->ran_ns = ran_ns ? round->now_ns : watched->ran_ns;
    /* It slept until it began to run. */
    if (watched->is_asleep && (was_seen || !ran_ns))
        watched->sample.end_ns = max64(watched->sample.end_ns, round->now_ns - ran_ns);
    close_unused_tap(watched, round->now_ns);
    if (watched->is_asleep && !ran_ns) {
        copy_long_sleeper(watched, round->now_ns);
        return WATCHED_SLEEPS;
    }

    int64_t returned_ns = watched->feeder ? watched->feeder->returned_ns : 0;
    if (returned_ns > round->now_ns - LAUNCHING_NS) {
        watched_flush(watched);
        stack_tap_take(watched->tap, NULL);
        watched->is_asleep = false;
        return WATCHED_FEEDS;
    }
    if (!was_seen) {
        passed_ns = round->now_ns - round->previous_ns;
        ran_ns = passed_ns / 2;
    }
    add_sample(watched, round, max64(round->previous_ns, returned_ns), ran_ns, passed_ns);
    return watched->is_asleep ? WATCHED_SLEEPS : WATCHED_WORKS;
}
