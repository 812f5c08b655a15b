/* Unwinds a copy of another process's stack, by the tables in its modules. */
#pragma once

#include "schema/stack_copy.h"

#include <stdio.h>

enum {
    MOST_UNWOUND = 128
};

/* A zeroed one with its pid is ready. */
struct unwinder {
    int pid;
    struct Dwfl *session;
    int64_t surveyed_ns; /* when it last read the process's modules */
    const struct stack_copy *copy;
    uint64_t frame_pointer;
};

/* Fills in an address inside each frame's instruction, innermost first, and returns their number.
 */
size_t unwinder_run(struct unwinder *unwinder, const struct stack_copy *copy,
                    uint64_t places[MOST_UNWOUND]);

/* As site_of_stack takes it, each line starting with `kind`. */
void unwinder_print(const struct unwinder *unwinder, const uint64_t *places, size_t count,
                    char kind, FILE *text);

void unwinder_free(struct unwinder *unwinder);
