/* From an offset in a module to functions, files and lines. Not thread-safe. */
#pragma once

#include "schema/frames.h"

/* A zeroed one is empty. The texts that it gives a frame last as long as it does. */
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
