/* When a recording in bursts works, and when it rests. One thread keeps the time. */
#pragma once

#include "transport/plan.h"

/* The first burst begins now. The others begin at multiples of the period on the wall clock, so
 * that all ranks of a job record together. */
void bursts_start(struct cadence cadence, int64_t now_ns);

/* Returns whether a burst is on, and sets the time at which to ask again. */
bool bursts_advance(int64_t now_ns, int64_t *due_ns);

/* Any thread tells of each launch. `kind` is equal for launches of one kernel. */
void bursts_note_launch(uint64_t kind, int64_t at_ns);
