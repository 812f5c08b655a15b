/* The calling thread's Python frames. A framework lets go of the interpreter's lock around its CUDA
 * calls, so nothing here may allocate an object or count a reference. The frames hold still all the
 * same, since only their own thread changes them. */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

struct python_frame {
    const char *code;
    int32_t byte; /* the place in its bytecode */
};

/* Looks for a CPython whose layout is known. Without one, there are never any frames. */
void python_find(void);

/* Innermost first. `key` receives a number that tells this stack from others. */
size_t python_frames(struct python_frame *frames, size_t room, uint64_t *key);

/* As a line of a RECORD_STACK. */
void python_print(FILE *text, struct python_frame frame);
