#pragma once

#include "viewer-cli/analysis/kernels.h"
#include "viewer-cli/render/common.h"

void render_kernels_text(const struct subject *subject, const struct kernel_table *table,
                         size_t most_rows, bool with_full_names);
void render_kernels_json(const struct subject *subject, const struct kernel_table *table,
                         size_t most_rows);
