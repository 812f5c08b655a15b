/* The source of one process's sampled kernels, as records. */
#pragma once

#include "base/intern.h"
#include "collector/cubin_image.h"
#include "schema/record_stream.h"

struct kernel_source {
    record_visitor *visit;
    void *context;
    uint32_t source;
    int64_t launch_unix_ns; /* of the process */
    struct intern known;
};

typedef ARRAY(uint32_t) source_line_list;

/* Returns a new array with the number of each of a kernel's `lines`, or 0, and visits the records
 * of those that are new. `listing` receives them each once, with the few lines that lie between. */
uint32_t *kernel_source_add(struct kernel_source *source, const struct code_line *lines,
                            size_t count, source_line_list *listing);
