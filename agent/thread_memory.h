/* Memory of each thread's own. _Thread_local will not do: in a library that was loaded late, libc
 * ends the program if it cannot allocate that. */
#pragma once

#include "agent/argument_copy.h"
#include "schema/polling.h"
#include "schema/record.h"
#include "schema/touch_text.h"

#include <pthread.h>
#include <stdbool.h>

struct thread_calls {
    struct record_call current; /* start_ns is 0 between calls */
    struct poll_run polls;
    struct record_call queries[FEWEST_POLLS]; /* of that run; once it is a loop, one for them all */
    bool follows_miss;                        /* the last call was a query that said "not ready" */
    int64_t last_end_ns;
    int64_t tracer_ns; /* the agent's own time, which the next call to end will carry */
    unsigned epoch;
    unsigned round; /* in which the current call began */
    bool is_instantiating, has_joined;
    struct feeder *feeder; /* or NULL */
};

/* The stack of another thread that this one works for. */
struct borrowed_stack {
    uint64_t stack;
    unsigned python_calls; /* when it was taken */
};

struct thread_stack {
    uintptr_t low, high; /* both 0 if they are not known */
    bool was_sought;
};

/* The call for which it has passed the launch gate. */
struct thread_gate {
    unsigned epoch; /* 0 between calls */
    unsigned correlation;
};

/* The stream in which it allocated last. */
struct thread_pool {
    uint64_t key;
    uint32_t device;
};

enum {
    KNOWN_STREAMS = 16
};

struct known_stream {
    uint64_t key;
    uint32_t id;
};

struct thread_memory {
    uint32_t id; /* 0 until it is asked for */
    struct thread_stack stack;
    struct thread_calls calls;
    struct thread_gate gate;
    unsigned capture_epoch; /* in which it last began or ended a capture */
    bool is_capturing;
    bool begins_sampling; /* in the current launch */
    struct thread_pool pool;
    struct known_stream streams[KNOWN_STREAMS];
    struct borrowed_stack borrowed;
    uint64_t new_node; /* the id of the graph node that the current call has captured, or 0 */
    /* These are too large for a stack that is not ours. */
    struct touch_text touches;
    struct argument_copy arguments;
};

/* Zeroed at first. Returns NULL if there is none to be had. */
struct thread_memory *thread_memory(void);

/* Likewise, for what only some threads need. The key's destructor must see that it is freed. */
void *thread_memory_under(pthread_key_t key, size_t size);
