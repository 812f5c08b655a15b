/* The native frames between a Python line and CUDA, cut down to those that tell a person something:
 * the operator, the autograd node, and the entry points of libraries. */
#pragma once

#include "collector/symbols.h"

/* `frames` are innermost first, and have a module's path and an offset. Those that stay get a
 * qualified name and the module's file name, and no offset or line. Code without symbols keeps one
 * frame with only its module. The names are kept in `texts`. */
void under_python_choose(struct symbols *symbols, frame_list *frames, struct intern *texts);
