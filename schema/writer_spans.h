/* Sums up the run for those who read only a part of it: the table of spans, the counts of calls,
 * and which placements have opaque work. model/explain/unread.c draws the conclusions. */
#pragma once

#include "schema/writer_state.h"

/* One use of a set of touches. The caller gives the times, and zeroes the rest. */
struct set_use {
    int64_t from_ns, to_ns;
    uint32_t stream; /* as in struct recent_call */
    bool is_named;   /* there is such a set */
    bool names_host_memory;
};

void spans_add(struct writer *writer, enum span_kind kind, int64_t first_ns, int64_t last_ns);

/* A call and its operations may come in either order. */
void spans_add_call(struct writer *writer, struct writer_process *process,
                    const struct record_call *call, uint32_t info, const struct set_use *use);
void spans_add_op(struct writer *writer, struct writer_process *process, struct issued_op op);

/* The operations that still lack their calls will not get them. */
void spans_end_process(struct writer *writer, struct writer_process *process);

/* Stores all that has changed. */
void spans_flush(struct writer *writer);
