/* The reasons for which an operation waits or runs long, and all that ktrace says about each. */
#pragma once

#include <assert.h>
#include <stdbool.h>
#include <stdint.h>

enum cause {
#define CAUSE(id, ...) id,
#include "viewer-cli/model/cause_rows.h"
#undef CAUSE
    CAUSE_COUNT,
};

typedef uint64_t cause_set;
static_assert(CAUSE_COUNT <= 64, "a cause_set needs a bit for each cause");
#define CAUSE_BIT(cause) ((cause_set)1 << (cause))

enum cause_trait {
    /* The GPU is waiting for the host. */
    CAUSE_ON_HOST = 1 << 0,
    /* Its fix removes an ordering, which is safe only for independent work. */
    CAUSE_ORDERS = 1 << 1,
    /* Its long waits are worth reporting even when no fix gains anything. */
    CAUSE_IS_LIMIT = 1 << 2,
    CAUSE_NO_FIX = 1 << 3,
    /* The replay takes away more than any real change can, so the gain is an upper bound. */
    CAUSE_IS_CEILING = 1 << 4,
    /* Its fix changes the program's design rather than mends a mistake, and must gain more. */
    CAUSE_REDESIGNS = 1 << 5,
    /* Its time is lost inside operations, rather than before they start. */
    CAUSE_IN_KERNEL = 1 << 6,
    /* A blocking host can hide it, by never issuing work early enough to wait for it. */
    CAUSE_MAY_BE_HIDDEN = 1 << 7,
    /* It can limit a changed program although the recorded one never waited for it. */
    CAUSE_MAY_APPEAR = 1 << 8,
    /* Its fix only shortens time on the host, and so gains no more than that time. */
    CAUSE_IS_HOST_TIME = 1 << 9,
    /* It keeps work from all streams alike. */
    CAUSE_STARVES = 1 << 10,
    /* It is never the reason for the verdict "serialized". */
    CAUSE_NEVER_SERIALIZES = 1 << 11,
    /* Where no other call held the operation, its site is that of the operation's own call. */
    CAUSE_AT_OWN_CALL = 1 << 12,
    /* Its fix moves work onto empty SMs, if the work allows that. */
    CAUSE_FILLS_SMS = 1 << 13,
    /* Its fix is a change to a kernel's own code, which may not be possible. */
    CAUSE_REWRITES = 1 << 14,
    /* Its fix makes kernels shorter, by an amount that is estimated. */
    CAUSE_SHORTENS_KERNELS = 1 << 15,
};

enum {
    ORDERING_GATE_COUNT = 6 /* the highest tie_rank */
};

struct cause_info {
    const char *name;
    unsigned traits;
    /* From 1 for the gates that come from CUDA's ordering rules, and 0 for all else. Of two that
     * open together, the lower takes the blame. */
    int tie_rank;
    const char *problem; /* a sentence that opens a finding */
    const char *summary; /* completes "The operation waited because ..." */
    const char *note;    /* the evidence of one wait; note_fields.c fills in each {field} */
    const char *outside; /* completes "the thread spent 2 ms ..."; NULL if it is always in a call */
    const char *help;    /* the fix, in a line */
    const char *torch_help;  /* the fix in PyTorch's terms, or NULL */
    const char *replay;      /* what the replay changes */
    const char *explanation; /* a paragraph */
};

const struct cause_info *cause_info(enum cause cause);

/* Returns CAUSE_NONE for a name that is not a cause's. */
enum cause cause_named(const char *name);

cause_set causes_with(enum cause_trait trait);

/* Whether its time outside CUDA is the program's own work, which samples can tell more of. */
static inline bool cause_is_host_work(enum cause cause)
{
    return cause == CAUSE_HOST_BUSY || cause == CAUSE_RECOMPILES;
}

static inline bool cause_has(enum cause cause, enum cause_trait trait)
{
    return cause_info(cause)->traits & trait;
}
