/* Where a long trace is cut, which follows from its table of row chunks alone. Say that a segment
 * is to have four chunks, and that those of operations (O) and of calls (c) begin in this order:
 *
 *     c O c O c | O c O c | O c O
 *         ^^^^^   -------   ^^^
 *
 * A cut comes at the first chunk of operations once there are enough. The second segment owns the
 * rows that start between its cuts. It is read with leads (^) of a chunk of operations on each
 * side, so that its first waits have their causes, and its last their effects. */
#pragma once

#include "schema/catalog.h"

/* A choice: a trace of more rows than this is long. One of fewer takes up to 170 MB, read whole. */
enum {
    LONG_TRACE_ROWS = 800000
};

/* The operations that start from the one time and before the other. */
struct piece {
    int64_t from_ns, to_ns;
    double weight; /* in an excerpt */
};

typedef ARRAY(int64_t) time_list;

struct segment_plan {
    int64_t from_ns, to_ns; /* the window that was asked for */
    int64_t rows, op_rows;  /* in it, about */
    int64_t segment_rows;
    time_list cuts_ns;
    time_list op_starts_ns, call_starts_ns; /* of the row chunks, in order */
};

struct segment_plan segment_plan_make(const struct row_chunks *row_chunks, int64_t from_ns,
                                      int64_t to_ns);
void segment_plan_free(struct segment_plan *plan);

static inline size_t segment_plan_count(const struct segment_plan *plan)
{
    return plan->cuts_ns.count + 1;
}

/* The segments from `first` up to `end`, as one. The ends of the trace are open. */
struct piece segment_plan_piece(const struct segment_plan *plan, size_t first, size_t end);

/* The piece with its leads, of which the one before it lasts at least `lead_ns`. Where queues are
 * deep, the calls of its operations come long before them. */
struct catalog_window segment_plan_window(const struct segment_plan *plan, struct piece piece,
                                          int64_t lead_ns, bool has_deep_queues);
