/* The calling thread's native stack. Unwinding takes tens of microseconds, so a stack that the
 * thread has had before is recognized instead. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    UNWIND_FRAMES = 40
};

/* Loads the unwinder. Without it, stacks are empty. */
void unwind_prepare(void);

/* Fills in the return addresses, innermost first, and returns their number. `hint` is any number
 * that tends to differ between stacks of one depth. With `if_cheap`, a new stack is left empty once
 * unwinding has had its share of the thread's time. */
size_t unwind_stack(uintptr_t addresses[UNWIND_FRAMES], uint64_t hint, bool if_cheap);
