/* From an offset in a module to functions, files and lines. Not thread-safe. */
#pragma once

#include "schema/frames.h"

/* A zeroed one is empty. The texts that it gives a frame last as long as it does. */
struct symbols {
    bool skips_lines; /* functions' names are quick to find, however large the debugging data */
    struct intern paths, texts;
    struct map functions; /* module and symbol -> text, for those that were looked up */
    ARRAY(struct symbols_module) modules;
};

/* Adds a frame for each function that was inlined there, innermost first; at least one. A frame of
 * a shared library without lines is left unnamed, since that takes reading all its
 * symbols. */
void symbols_expand(struct symbols *symbols, struct frame frame, frame_list *frames);

/* Gives such a frame its function, if it has one. */
void symbols_name(struct symbols *symbols, struct frame *frame);

/* Returns a new string: why some code in the module at `path` has no line, and how to get one. */
char *symbols_explain_no_line(struct symbols *symbols, const char *path);

void symbols_free(struct symbols *symbols);

/* A `find_debuginfo` for libdw, where a module's own tables are enough. Its usual search can ask a
 * server. */
struct Dwfl_Module;
int symbols_find_no_file(struct Dwfl_Module *module, void **user, const char *name, uint64_t base,
                         const char *file, const char *link, uint32_t checksum, char **path);
