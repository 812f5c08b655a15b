/* Kernels' source, with each line's share of their time and its reason. */
#pragma once

#include "viewer-cli/analysis/kernels/kernels.h"
#include "viewer-cli/render/phrases/subject.h"

void render_kernel_stalls_text(const struct subject *subject, const struct kernel_table *table,
                               size_t most_kernels);
