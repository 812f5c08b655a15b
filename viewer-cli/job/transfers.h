/* How quickly each group moves data once all its members have come. */
#pragma once

#include "viewer-cli/job/job.h"

/* The collectives of one group and kind whose sizes lie within a factor of two. */
struct transfer {
    const struct comm_group *group;
    enum collective_kind kind;
    int64_t count;
    int64_t bytes;    /* the median; 0 if not known */
    int64_t usual_ns; /* the median */
    int64_t quick_ns; /* an eighth of them took less */
    /* What each member's link carries, as nccl-tests defines it; 0 if the size is not known. */
    double bus_bytes_per_ns;
    double others_bytes_per_ns; /* the same, in other groups of that size; or 0 */
    int64_t lost_ns;            /* against those, if its link is slow; otherwise 0 */
};

struct transfers {
    ARRAY(struct transfer) all; /* the slow ones first, and then by their time */
    uint32_t slow_rank;         /* the only one that is in all of several slow groups; or NONE */
};

/* A link is slow only if it loses a share of `span_ns`. */
struct transfers transfers_measure(const struct job *job, int64_t span_ns);
