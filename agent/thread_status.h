/* What the kernel says of another thread of this process. Asking neither stops nor signals it. */
#pragma once

#include "schema/record.h"

#include <stdbool.h>

struct thread_status {
    enum thread_state state; /* running if it is ready to; else io or waiting */
    enum wait_kind wait;
    uintptr_t futex;                /* that it sleeps on, or 0 */
    uintptr_t stack_pointer, place; /* of one that is asleep */
};

/* Returns -1 once the thread has ended. */
int64_t thread_cpu_ns(uint32_t thread);

/* Returns false where the system does not tell. */
bool thread_status_read(uint32_t thread, struct thread_status *status);
