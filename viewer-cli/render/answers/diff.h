#pragma once

#include "viewer-cli/analysis/views/diff.h"

void render_diff_text(const struct health *health, const struct diff *diff, size_t most_kernels);
void render_diff_json(const struct health *health, const struct diff *diff);
