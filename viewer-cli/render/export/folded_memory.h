#pragma once

#include "viewer-cli/analysis/memory/memory_use.h"

#include <stdio.h>

/* A line for each stack that was live at a GPU's peak, with its bytes. */
void render_folded_memory(FILE *file, const struct memory_use *use);
