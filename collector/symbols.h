/* From an offset in a module to functions, files and lines. Not thread-safe. */
#pragma once

#include "base/array.h"
#include "base/intern.h"

/* What is not known is NULL or 0. Its texts last as long as the `symbols` that gave them. */
struct frame {
    const char *function, *file, *module;
    const char *folder; /* in which a relative file was compiled */
    uint64_t offset;
    uint32_t line;
    bool may_be_runtime; /* its module has CUDA's runtime linked in, and no symbol tells it apart */
};

typedef ARRAY(struct frame) frame_list;

/* A zeroed one is empty. */
struct symbols {
    struct intern paths, texts;
    ARRAY(struct symbols_module) modules;
};

/* Adds a frame for each function that was inlined there, innermost first; at least one. */
void symbols_expand(struct symbols *symbols, struct frame frame, frame_list *frames);

void symbols_free(struct symbols *symbols);
