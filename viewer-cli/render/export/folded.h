/* Stacks with their nanoseconds, as flame graph tools read them. */
#pragma once

#include "viewer-cli/render/phrases/common.h"

#include <stdio.h>

/* Returns false if a long trace cannot be read. */
bool render_folded(FILE *file, const struct subject *subject);
