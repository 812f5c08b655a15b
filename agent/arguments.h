/* The addresses in a kernel's arguments. */
#pragma once

#include "schema/touch_text.h"

#include <cuda.h>

struct kernel_launch {
    CUcontext context;
    void *handle;
    const char *symbol;
    void *const *arguments; /* one for each parameter, or else */
    void *const *extra;     /* the options that hold them as one block */
};

void arguments_scan(struct touch_text *text, struct kernel_launch launch);
