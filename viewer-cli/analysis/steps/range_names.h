/* What the name of an NVTX range says about steps. */
#pragma once

#include "schema/trace.h"

enum range_meaning {
    RANGE_UNKNOWN,
    RANGE_NO_STEP,       /* an operator, a library's call, a layer, a micro-step or an epoch */
    RANGE_COMPILATION,   /* likewise; its launches only try out kernels */
    RANGE_COMPILED_CALL, /* likewise; it holds one call of a compiled function */
    /* The surest come last. */
    RANGE_CALLED_STEP,   /* by the program */
    RANGE_PROFILER_STEP, /* a step however few there are */
    RANGE_ENGINE_STEP,   /* likewise: one forward pass of an inference engine */
};

/* Returns a new array, by range. */
enum range_meaning *range_meanings(const struct trace *trace);

/* Returns a new text, which ranges that mark the same thing share: "step 1" and "step 2" do. */
char *range_stem(const char *name);
