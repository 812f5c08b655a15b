#pragma once

#include "viewer-cli/analysis/scan/gaps.h"
#include "viewer-cli/render/phrases/common.h"

void render_gaps_text(const struct subject *subject, const struct device_gaps *devices,
                      size_t count);
void render_gaps_json(const struct subject *subject, const struct device_gaps *devices,
                      size_t count);
