/* A trace as Chrome's JSON, with the categories and arguments that torch.profiler uses. */
#pragma once

#include "viewer-cli/render/phrases/common.h"

#include <stdio.h>

/* Returns false if a long trace cannot be read. */
bool render_perfetto(FILE *file, const struct subject *subject);
