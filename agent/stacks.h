/* Where a thread is. The agent publishes each raw frame once, and the collector finds their names.
 */
#pragma once

#include <stdint.h>

/* Loads what taking a stack needs, so that no call has to. */
void stacks_prepare(void);

/* These return the number of a stack, publishing it the first time; 0 for none. */

/* The calling thread's. `hint` tells likely stacks apart, as the call's name does. */
uint64_t stacks_take(uint64_t hint);

/* The same for a quick call, which may get none if unwinding has been taking too much time. */
uint64_t stacks_take_if_cheap(uint64_t hint);

/* That of another thread, by its Python state. */
uint64_t stacks_take_python(uintptr_t thread);

/* The Python stack of a thread that is waiting for a backward pass, which another one runs. */
uint64_t stacks_take_backward_pass(void);
