/* Splits the GPU's idle time for one cause by what the host's thread was doing, and where. */
#pragma once

#include "viewer-cli/analysis/measure/forecast.h"
#include "viewer-cli/analysis/measure/idle.h"
#include "viewer-cli/analysis/waits/advice.h"
#include "viewer-cli/model/origins.h"

/* Its places need not be any call's site. Their `function` is NULL where they are not known. */
struct part {
    enum thread_state state;
    bool is_sampled; /* otherwise it is the time before the calls at its line */
    bool is_before;  /* its samples have no stack, or there are none: its line is the next call's */
    bool has_key;    /* its advice goes by the frame `origin.via` */
    struct trace_site place;     /* for the interpreter lock, where its holder was */
    struct trace_site awaited;   /* where the thread was that it waited for */
    struct origin origin;        /* of most of its time */
    const char *next_call;       /* the name of the one that its longest share was in or led to */
    const struct advice *advice; /* or NULL */
    int64_t time_ns;
    int64_t longest_ns; /* of the share whose places these are */
    uint32_t number;
    struct gain gain;
    bool is_estimate; /* a share of the cause's gain, rather than a replay's */
};

/* Of the time in or before one call. */
struct part_share {
    uint32_t call, number;
    int64_t ns;
};

struct parts {
    ARRAY(struct part) all; /* longest first, unless a finding puts another first */
    ARRAY(struct part_share) shares;
};

static inline bool cause_has_parts(enum cause cause)
{
    return cause == CAUSE_HOST_BUSY || cause == CAUSE_LAUNCH_BOUND;
}

/* "collecting garbage". */
const char *thread_state_doing(enum thread_state state);

/* There are none for a trace with neither samples nor stacks. */
struct parts parts_find(const struct advisor *advisor, const struct model *model, enum cause cause,
                        const struct idle_stretch *stretches, size_t count);
void parts_free(struct parts *parts);

/* What a thread did, with the idle time that is put down to it. `sample` is NULL where none tells,
 * and the place is then the call's. */
struct host_time {
    uint32_t call;
    const struct trace_sample *sample;
    int64_t from_ns, to_ns;
    int64_t host_ns, idle_ns;
};

/* Any part of a long time outside CUDA delays the next call alike, so that time's idle end is
 * shared out over all of it. */
void parts_visit_piece(const struct model *model, struct idle_piece piece,
                       void (*visit)(void *context, struct host_time time), void *context);
