/* Finds the work of each launch: in its arguments, in its library's log, or in what an earlier
 * launch of the same identity showed. */
#pragma once

#include "agent/arguments.h"

/* For a new trace. */
void shapes_start(void);

/* For a launch that succeeded. It may leave a copy of the arguments in `launch`, which holds until
 * the thread's next one. */
void shapes_note_launch(struct kernel_launch *launch, uint32_t correlation);

/* Likewise for a kernel node, given by its id, as its graph is instantiated. */
void shapes_note_node(struct kernel_launch *launch, uint64_t node, uint32_t instance);
