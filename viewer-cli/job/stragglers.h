/* Which ranks are late, and why. */
#pragma once

#include "viewer-cli/job/delays.h"

enum pattern {
    PATTERN_NONE,
    PATTERN_ALWAYS,
    PATTERN_AT_TIMES,
    PATTERN_CHANGING, /* no few ranks stand out, but their delays add up */
};

enum reason {
    REASON_UNKNOWN,
    REASON_IDLE,      /* its GPU idled, for the use's cause */
    REASON_SLOW_GPU,  /* the same launches all took longer */
    REASON_MORE_WORK, /* it launched more, or larger grids */
    REASON_LONGER_WORK,
    REASON_BEHIND, /* when the recording began */
    REASON_COUNT,
};

struct stragglers {
    enum pattern pattern;
    ARRAY(uint32_t) late;    /* ranks, the worst first; for PATTERN_CHANGING, none */
    int64_t kept_waiting_ns; /* by those, or by all */
    int64_t steady_ns;       /* of a usual rank */
    /* Of the worst rank, or for PATTERN_CHANGING of all. */
    enum reason reason;
    const struct time_use *use; /* that differs most; or NULL */
    int64_t excess_ns;          /* over its peers, in that use */
    double slowdown;            /* of a slow GPU */
};

struct stragglers stragglers_find(const struct job *job, const struct peers *peers,
                                  const struct account *accounts);
