/* The names of a stack's frames, and which of them a user would call its site. */
#pragma once

#include "collector/symbols.h"

struct named_stack {
    frame_list frames;       /* innermost first, without CUDA's own */
    struct record_site site; /* but for its stack and its frame */
    char *fields;            /* the site's text; NULL if there are no frames */
    char *why_no_line;       /* NULL unless the site is the user's own code, and has none */
    struct intern texts;
};

/* `stack` has the texts of raw frames, innermost first, each ended by a newline. Native ones
 * under Python's have "U" for "N", and have no bearing on the site. A line's text is taken only
 * from a file that is older than the process, which was launched at that time. */
struct named_stack site_of_stack(struct symbols *symbols, const char *stack,
                                 int64_t launch_unix_ns);
void named_stack_free(struct named_stack *named);

/* Whether a source file is neither CUDA's nor a library's, by its full path. */
bool site_file_is_own(const char *path);

/* The end of a path, from the folder that holds its package, or from the folder `here`. */
const char *site_short_path(const char *path, const char *here);
