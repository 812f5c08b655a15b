/* Which kernel ran each collective that a thread asked for. A request is tied to the call that
 * launched or captured its kernel, so the kernel itself may come any number of segments later. */
#pragma once

#include "viewer-cli/analysis/measure/segment.h"

struct logged_request {
    struct trace_collective row; /* its thread means nothing outside its segment */
    uint32_t previous;           /* of the same kernel, or NONE */
    bool is_captured;            /* into a graph, so each launch of that has a kernel for it */
    bool lacks_kernel;           /* it needs one, and none is known so far */
};

struct asker {
    ARRAY(uint32_t) pending; /* requests */
    bool has_moved_on;       /* it has issued other work since the last of them */
};

/* A zeroed one is empty. */
struct request_log {
    ARRAY(struct logged_request) all; /* in order of time */
    /* Each gives a kernel's last request. A grouped call has several for one kernel. */
    struct map of_kernels; /* by the operation's id, where the kernel itself says what it ran */
    struct map
        of_launches; /* by process and the correlation of the call that launched or captured it */

    ARRAY(struct asker) askers;
    struct map of_threads;  /* a process and a thread's id -> its asker */
    struct map last_askers; /* by process */
};

/* Add the segments in order. */
void requests_add(struct request_log *log, const struct segment *segment);
void requests_free(struct request_log *log);
