/* Reduces all the orderings within a rank to a few for each collective kernel: the earlier ones
 * that it has to wait for, through streams, events and the host's threads.
 *
 * For example, with times in milliseconds and all-reduces A, B and C:
 *
 *     stream 1   A 0-10       gemm 10-40
 *     stream 2         B 10-25            C 40-50, which waits for gemm's event
 *     host       waits for A, and launches C at 12
 *
 * C starts when the last of its three gates opens, and each gate goes back to a collective:
 *
 *     gate           opens   goes back to    slack
 *     gemm's event      40   A                   0
 *     stream order      25   B                  15
 *     its launch        12   A                  28
 *
 * So C's predecessors are A with no slack, and B with 15. If a replay of the job ends A 20 sooner
 * and leaves B where it was, C starts max(-20 - 0, 0 - 15) = -15 from its recorded time. The gemm
 * and the launch are no longer needed to work that out.
 *
 * One walk through the calls and the DAG finds them all. Each node takes the predecessors of its
 * gates, adds how long before the last gate each one opened, and keeps the tightest two of the
 * paths on the GPU and two of those through the host. The host's have their own places because a
 * thread that runs far ahead has much slack, and yet limits a job whose collectives no longer wait.
 *
 * A path can be longer than a segment. So the rows that the next segment has as its lead keep what
 * this walk found for them, and the next walk goes on from there. */
#pragma once

#include "viewer-cli/job/rank_view.h"
#include "viewer-cli/model/replay/replay.h"

struct saved_paths {
    struct map indices;
    ARRAY(struct saved_node) nodes;
};

/* What the walk of one rank and variant leaves for the next segment. A zeroed one is the start. */
struct handover {
    struct saved_paths rows;  /* of the operations and calls that the next segment holds too */
    struct saved_paths tails; /* of the last row of each stream and each thread, however old */
    /* How far the replays, joined end to end, have moved each collective kernel's end from its
     * recorded time, and the end of the rank's last operation. */
    int64_t *kernels_moved_ns;
    int64_t moved_ns;
};

/* Fills in one variant for the segment's own kernels, from a replay's course or with NULL from the
 * recording. Add the segments in order, from the first in which the rank has work. */
void predecessors_add(struct handover *handover, struct rank *rank, enum variant variant,
                      const struct rank_view *view, const struct replay_times *replay_times);

/* Gives each of the rank's kernels the one before it, until a walk finds better. */
void predecessors_start(struct rank *rank, enum variant variant);

void handover_free(struct handover *handover);
