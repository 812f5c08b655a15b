/* The calling thread's native stack. Unwinding takes tens of microseconds, so a stack that the
 * thread has had before is recognized instead. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Elsewhere each stack is unwound anew, which is too dear for frames that only add detail. */
#ifdef __x86_64__
#define UNWIND_RECOGNIZES true
#else
#define UNWIND_RECOGNIZES false
#endif

enum {
    UNWIND_FRAMES = 40,
    UNWIND_MOST_FRAMES = 128, /* an operator spends dozens on its way through a dispatcher */
};

struct unwind_request {
    uint64_t hint;        /* any number that tends to differ between stacks of one depth */
    bool if_cheap;        /* a new stack is left out once unwinding has had its share of the time */
    bool is_under_python; /* it ends where the interpreter begins, and may have the most frames */
};

struct native_stack {
    uint64_t key; /* seen_mix over its addresses, outermost first; 0 if it has none */
    uint32_t count;
    const uintptr_t *addresses; /* to return to, innermost first; valid until the next request */
};

/* Loads the unwinder. Without it, stacks are empty. */
void unwind_prepare(void);

struct native_stack unwind_stack(struct unwind_request request);
