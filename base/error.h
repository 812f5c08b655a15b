/* A failure, as the one line that the user will read. */
#pragma once

#include <stdbool.h>

struct error {
    char text[1024];
};

void error_set(struct error *error, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Sets the text and yields false: `return fail(error, "...")`. */
#define fail(error, ...) (error_set(error, __VA_ARGS__), false)
