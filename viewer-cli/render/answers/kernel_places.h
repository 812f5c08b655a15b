/* The table of `kernels --by`. */
#pragma once

#include "viewer-cli/analysis/kernels/kernel_places.h"
#include "viewer-cli/render/phrases/common.h"

void render_kernel_places_text(const struct subject *subject, const struct kernel_places *places,
                               size_t most);
void render_kernel_places_json(const struct subject *subject, const struct kernel_places *places,
                               size_t most);
