/* Independent tasks on several cores. */
#pragma once

#include <stddef.h>

enum {
    MOST_PARALLEL = 4 /* each task is taken to need much memory */
};

/* Calls `task` with each index below `count`, and returns once all have ended. At most `threads`
 * run at once, of which the caller's is one. */
void parallel_for(size_t count, size_t threads, void (*task)(void *context, size_t index),
                  void *context);
