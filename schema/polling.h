/* When a thread's queries are a polling loop, which is stored as one call. The agent and the
 * importers both decide by this. A loop that sleeps between its queries is stored query by query,
 * and the model recognizes it. */
#pragma once

#include "base/number.h"

#include <stdbool.h>

/* A query takes a microsecond or two. This is a choice: it allows for a yield or a usleep(100)
 * between two, and for no real work. */
#define POLL_GAP_NS (200 * MICROSECOND_NS)

enum {
    /* Also a choice. PyTorch's allocator asks about a few events in a row without waiting. */
    FEWEST_POLLS = 8
};

/* Queries that follow each other closely, and that all but the last said "not ready". */
struct poll_run {
    int64_t end_ns;
    uint32_t queries;
    bool has_succeeded;
};

static inline bool poll_run_takes(const struct poll_run *run, int64_t start_ns)
{
    return run->queries && !run->has_succeeded &&
           (uint64_t)start_ns - (uint64_t)run->end_ns < POLL_GAP_NS;
}

/* Returns whether the run is now a polling loop. */
static inline bool poll_run_add(struct poll_run *run, int64_t end_ns, bool succeeded)
{
    *run = (struct poll_run){.end_ns = end_ns,
                             .queries = run->queries + (run->queries < FEWEST_POLLS),
                             .has_succeeded = succeeded};
    return run->queries == FEWEST_POLLS;
}
