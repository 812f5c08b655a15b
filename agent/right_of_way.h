/* Some calls of the agent take a lock in CUDA that is free only when no thread is in a launch.
 * Beside busy threads, that moment may never come by itself. */
#pragma once

/* Around such a call, on the agent's thread. */
void right_of_way_claim(void);
void right_of_way_release(void);

/* As one of the program's threads enters a call. Pauses it briefly if the agent's is stuck. */
void right_of_way_give(void);
