/* Where a device's time went: a few lines that add up to its steady state. */
#pragma once

#include "viewer-cli/analysis/findings/device_overlap.h"

void render_time_split_text(const struct trace *trace, const struct device_overlap *device);
void render_time_split_json(const struct trace *trace, const struct device_overlap *device);
