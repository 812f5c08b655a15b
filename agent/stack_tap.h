/* The native stack of a thread that is running, from the kernel's performance events. Those need no
 * signal, but many containers forbid them. */
#pragma once

#include "schema/stack_copy.h"

struct stack_tap;

/* Returns NULL where that is not allowed, or too many are open. A tap keeps no descriptor. Each
 * copy has at most so many words. Only one thread may use taps. */
struct stack_tap *stack_tap_open(uint32_t thread, int64_t period_ns, size_t words);
void stack_tap_close(struct stack_tap *tap);

/* Takes the latest copy since the last call, if there is one. `copy` may be NULL. */
bool stack_tap_take(struct stack_tap *tap, struct stack_copy *copy);
