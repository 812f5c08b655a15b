/* Where the program made a call. The agent gives raw frames, and the collector finds their names.
 */
#pragma once

#include <stdint.h>

/* Loads what taking a stack needs, so that no call has to. */
void stacks_prepare(void);

/* Returns the number of the calling thread's stack, publishing it the first time; 0 for none.
 * `hint` tells likely stacks apart, as the call's name does. */
uint64_t stacks_take(uint64_t hint);
