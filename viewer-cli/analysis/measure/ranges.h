/* Which NVTX range the host was in. A thread that was handed work is also inside the ranges of the
 * thread that handed it over, and every thread is inside its process's start/end ranges. */
#pragma once

#include "viewer-cli/model/model.h"

struct range_index {
    const struct model *model;
    struct range_track *tracks; /* by thread, and then by process */
    uint32_t *works_for;        /* by call: a thread */
};

/* `included` is by range; NULL is all. */
void ranges_index(struct range_index *index, const struct model *model, const bool *included);
void ranges_free(struct range_index *index);

/* The innermost range around the thread of `call` at that time, or NONE. It holds until at least
 * `until_ns`, unless that is NULL. */
uint32_t ranges_at(const struct range_index *index, uint32_t call, int64_t at_ns,
                   int64_t *until_ns);

/* The innermost range that the operation was issued in, or NONE. */
uint32_t ranges_of_op(const struct range_index *index, uint32_t op);
