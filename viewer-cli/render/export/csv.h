/* A row for each operation. */
#pragma once

#include "viewer-cli/render/phrases/common.h"

#include <stdio.h>

/* Returns false if a long trace cannot be read. */
bool render_csv(FILE *file, const struct subject *subject);
