/* The time that CUPTI says the driver or the tracer took. Ask in order of time: what ended before
 * one stretch began is forgotten for that thread or process. */
#pragma once

#include "viewer-cli/model/model.h"

/* How long each kind of overhead lasted within a stretch of a thread's time. */
struct overhead_times {
    int64_t ns[OVERHEAD_KIND_COUNT];
    int64_t queue_freed_ns;
};

struct overheads {
    const struct trace *trace;
    uint32_t *first_of_thread;  /* of those that may still matter */
    uint32_t *next_of_thread;   /* by overhead */
    uint32_t *first_of_process; /* likewise, but only the tracer's own */
    uint32_t *next_of_process;
};

struct overheads overheads_index(const struct trace *trace);
void overheads_free(struct overheads *overheads);

struct overhead_times overheads_of_thread(struct overheads *overheads, uint32_t thread,
                                          int64_t from_ns, int64_t to_ns);

/* Only the tracer's own work and the pauses in recording, on whichever of the process's threads. */
struct overhead_times overheads_of_tracer(struct overheads *overheads, uint32_t process,
                                          int64_t from_ns, int64_t to_ns);

/* The cause of the overhead that accounts for most of a stretch, or CAUSE_NONE. */
enum cause overheads_cause(const struct overhead_times *times, int64_t length_ns);
