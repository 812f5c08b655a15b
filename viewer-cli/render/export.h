/* A trace in other tools' formats. Each returns false if a long trace cannot be read. */
#pragma once

#include "viewer-cli/render/common.h"

#include <stdio.h>

/* Chrome's JSON, with the categories and arguments that torch.profiler uses. */
bool render_perfetto(FILE *file, const struct subject *subject);

/* Stacks with their nanoseconds, as flame graph tools read them. */
bool render_folded(FILE *file, const struct subject *subject);

/* A row for each operation. */
bool render_csv(FILE *file, const struct subject *subject);
