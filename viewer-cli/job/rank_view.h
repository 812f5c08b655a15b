/* One rank's part of a segment, while its summary is made. */
#pragma once

#include "viewer-cli/analysis/measure/segment.h"
#include "viewer-cli/job/summary.h"

/* Which operations of a trace are one rank's. */
struct rank_owner {
    uint32_t process;
    uint32_t device; /* NONE for all of that process's */
};

static inline bool rank_owns(struct rank_owner owner, const struct trace_stream *stream)
{
    return stream->process == owner.process &&
           (owner.device == NONE || stream->device == owner.device);
}

struct rank_view {
    const struct segment *segment;
    struct rank_owner owner;
    /* By operation, in the leads too. */
    bool *scope;            /* the selected ones of the rank */
    uint32_t *kernel_of;    /* its index among the rank's collective kernels, or NONE */
    uint32_t first_op;      /* of the segment's own in scope; NONE if it has none */
    int64_t needed_from_ns; /* the next segment holds no row that ends before this */
};
