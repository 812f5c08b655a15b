/* Which cause each part of a thread's time belongs to. The blame for a late operation, the account
 * of idle time and the replay all go by these rules. */
#pragma once

#include "viewer-cli/model/model.h"

/* Whether a copy can hold its thread, by what was called and what memory it moves:
 * CAUSE_BLOCKING_COPY, CAUSE_PAGEABLE_COPY or CAUSE_NONE. */
enum cause blame_copy(const struct model *model, uint32_t call);

struct call_part {
    int64_t start_ns, end_ns;
    enum cause cause; /* CAUSE_NONE for ordinary launching */
    uint32_t call;    /* its own, or the one that queued the host function that it waited for */
};

enum {
    MOST_CALL_PARTS = 3
};

/* Cuts a call's time into parts, in order, and returns their number. Waiting for a host function is
 * that function's fault. A synchronization that outlasts all known work by HOST_WORK_NS is
 * unexplained from there on. */
size_t blame_call(const struct model *model, uint32_t call,
                  struct call_part parts[MOST_CALL_PARTS]);

/* The same for the time outside CUDA before the call. */
size_t blame_outside(const struct model *model, uint32_t call,
                     struct call_part parts[MOST_CALL_PARTS]);

/* Whether a hold at that call let the GPU's queue run empty. */
static inline bool blame_is_blocking(const struct model *model, uint32_t call, bool is_outside)
{
    return call != NONE && !is_outside && model->calls[call].awaits != AWAITS_NOTHING;
}

/* The blocking call without which the thread would have issued the operation in time, or NONE. The
 * ordinary launching that led up to the operation belongs to that call. */
static inline uint32_t blame_blocking_call(const struct model *model, uint32_t op)
{
    const struct op_facts *facts = &model->ops[op];
    return facts->follows_host && blame_is_blocking(model, facts->held_by, facts->held_outside)
               ? facts->held_by
               : NONE;
}

/* The cause of that launching. Where records were dropped, it may have been any other call. */
enum cause blame_launching(const struct model *model, uint32_t op);
