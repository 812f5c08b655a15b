/* One thread that the sampler looks at, and the samples that come of that. */
#pragma once

#include "agent/feeders.h"
#include "agent/python_threads.h"
#include "agent/stack_tap.h"
#include "agent/thread_status.h"
#include "schema/record.h"

struct watched {
    uint32_t thread;
    struct feeder *feeder;   /* NULL unless it makes CUDA calls */
    struct stack_tap *tap;   /* or NULL */
    int64_t seen_ns, cpu_ns; /* at the last look */
    int64_t ran_ns;          /* when it was last found to have run */
    bool is_asleep;
    struct record_sample sample; /* that is still growing; its end is 0 if there is none */
    struct stack_copy *copy;     /* of its native stack, for that sample; or NULL */
    bool has_copy;
    bool is_in_python;
    struct thread_status status; /* at the last look */
    int64_t arrived_ns;          /* at its sample's stack, and at running or sleeping there */
    int64_t tap_wanted_ns;       /* when it was last in a long call from Python, or 0 */
};

enum {
    MOST_PYTHON_THREADS = 128
};

/* What one round of looks shares. */
struct round {
    int64_t now_ns, previous_ns;
    bool lacks_thread; /* one was met that the list does not have */
    size_t python_count;
    struct python_thread python_threads[MOST_PYTHON_THREADS];
};

enum watched_doing {
    WATCHED_ENDED,
    WATCHED_FEEDS, /* it is in a CUDA call, or just was */
    WATCHED_WORKS,
    WATCHED_SLEEPS,
};

/* Publishes its sample once the thread has gone on to something else. */
enum watched_doing watched_look(struct watched *watched, struct round *round);

/* Publishes its sample as far as it has grown. */
void watched_flush(struct watched *watched);
