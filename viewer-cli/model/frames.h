/* Which stacks pass through a certain library's code. */
#pragma once

#include "base/map.h"
#include "schema/trace.h"

/* Patterns as the shell has them. NULL matches anything. */
struct frame_pattern {
    const char *file, *function;
};

bool frame_matches(const struct trace_frame *frame, struct frame_pattern pattern);

/* Returns a new array by frame: the outermost of its stack that matches any pattern, or NONE. The
 * patterns end with a zeroed one. */
uint32_t *frames_under(const struct trace *trace, const struct frame_pattern *patterns);

/* The innermost frame of a stack that is the user's own, or NONE. `frame` may be NONE. */
uint32_t frames_own(const struct trace *trace, uint32_t frame);

/* Those that run a backward pass. */
extern const struct frame_pattern backward_frames[];

/* Patterns for those that run a model. */
/* clang-format off */
#define FORWARD_FRAMES \
    {"torch/nn/modules/module.py", "*call_impl"}, {"flax/*/module.py"}, {NULL, "nn.Module: *"}, {NULL, "forward"}
/* clang-format on */
