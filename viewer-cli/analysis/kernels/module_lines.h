/* Tells apart the modules of one file, whose methods have one name and whose classes a stack does
 * not show. */
#pragma once

#include "viewer-cli/model/model.h"

struct line_span {
    int64_t first, last;
};

/* Returns a new array by frame: for one that names a module, the lines of its method that were
 * seen. Lines count as one method's if they are near each other and one call leads to them. */
struct line_span *module_lines_find(const struct model *model);
