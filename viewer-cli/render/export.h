/* A trace in other tools' formats. */
#pragma once

#include "viewer-cli/render/common.h"

#include <stdio.h>

/* Chrome's JSON, with the categories and arguments that torch.profiler uses. */
void render_perfetto(FILE *file, const struct subject *subject);

/* Stacks with their nanoseconds, as flame graph tools read them. */
void render_folded(FILE *file, const struct subject *subject);

/* A row for each operation. */
void render_csv(FILE *file, const struct subject *subject);
