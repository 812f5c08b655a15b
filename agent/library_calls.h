/* Joins what a library logs of a call with the kernels that the call then launches. All of it is
 * the calling thread's own. */
#pragma once

#include "agent/argument_copy.h"
#include "agent/launch_notes.h"
#include "agent/logger.h"

extern logger_listener *const library_calls_listeners[LIBRARY_COUNT];

struct library_launch {
    uint64_t kernel; /* the key of its function */
    const struct argument_copy *copy;
    struct launch_name name;
    unsigned libraries; /* a bit for each that is on the stack */
};

enum launch_owner {
    NO_CALL, /* that a logger has described */
    CALL_WITHOUT_WORK,
    CALL_WITH_WORK,
};

/* For a kernel that does arithmetic. If it has a call, this notes the launch's work and learns it.
 */
enum launch_owner library_calls_take(const struct library_launch *launch);

/* Whether the logger has been on since before this thread's current call of the library. */
bool library_calls_were_heard(enum library library);

/* For a kernel that is no part of a product, which shows that the last one is over. */
void library_calls_end_product(void);

/* For one of Winograd's transforms, since cuDNN does not always log that method. */
void library_calls_note_winograd(void);
