/* A thread's Python frames. A framework lets go of the interpreter's lock around its CUDA calls, so
 * nothing here may allocate an object or count a reference. A thread's own frames hold still all
 * the same. Those of another do not, and are read through a `peek`. */
#pragma once

#include "agent/peek.h"

#include <stdio.h>

struct python_frame {
    uintptr_t code;
    uintptr_t place; /* a pointer into its bytecode, or an index */
};

/* Innermost first. `thread` is a thread's state, or 0. */
size_t python_frames(struct peek *peek, uintptr_t thread, struct python_frame *frames, size_t room);

/* Tells the frame from others, even if its code's memory has been reused. */
uint64_t python_frame_key(struct peek *peek, struct python_frame frame);

/* As the text of a RECORD_RAW_FRAME. */
void python_print(struct peek *peek, FILE *text, struct python_frame frame);

/* Whether the frame's function has this in its name. */
bool python_is_named(struct peek *peek, struct python_frame frame, const char *part);
