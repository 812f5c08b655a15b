/* Test programs take their arguments as steps: NAME, or NAME=N to give it a number other than 1. */
#pragma once

#include <stddef.h>

enum {
    EXIT_USAGE = 64
};

struct step {
    const char *name;
    void (*take)(long number);
};

/* Takes each in turn, from `own` or from those that any process can take. Returns the exit status.
 */
int steps_take(char **words, const struct step *own, size_t count);

/* Further ones, from the stand-in for CUDA or from the real thing. */
extern const struct step platform_steps[];
extern const size_t platform_step_count;
