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
    struct map functions; /* module and offset -> text, for those that were looked up */
    ARRAY(struct symbols_module) modules;
};

/* Adds a frame for each function that was inlined there, innermost first; at least one. A frame of
 * a shared library without lines is left unnamed, since that takes a search through all its
 * symbols. */
void symbols_expand(struct symbols *symbols, struct frame frame, frame_list *frames);

/* Gives such a frame its function, if it has one. */
void symbols_name(struct symbols *symbols, struct frame *frame);

void symbols_free(struct symbols *symbols);
