/* Adds up a device's idle time by cause, and keeps its longest gaps. */
#pragma once

#include "viewer-cli/analysis/waits/evidence.h"
#include "viewer-cli/analysis/waits/parts.h"

struct gap {
    struct idle_stretch stretch;
    enum cause cause; /* of its largest part */
    bool is_one_off;

    /* These outlast the segment that it was in. */
    bool is_settled;
    struct parts parts;        /* of that cause, for the longest gaps */
    struct trace_op next;      /* that ended it */
    struct wait_place outside; /* where the host was, if it was outside CUDA; or no site */
};
typedef ARRAY(struct gap) gap_list;

struct gap_part {
    enum cause cause;
    int64_t idle_ns;
    int64_t one_off_ns; /* how much of that is outside the steady state */
    int64_t gaps;       /* that have a part in it */
};

struct gap_tally {
    size_t longest_count;
    gap_list longest; /* longest first, once settled */
    int64_t shortest_kept_ns;
    struct gap_part parts[CAUSE_COUNT];
};

void gap_tally_add(struct gap_tally *tally, const struct idle_split *idle);

/* Call it before the model goes that the last stretches were of. */
void gap_tally_settle(struct gap_tally *tally, const struct model *model);

void gap_list_free(gap_list *gaps);
