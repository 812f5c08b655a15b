#pragma once

#include "viewer-cli/analysis/kernels/fit.h"
#include "viewer-cli/analysis/measure/health.h"

/* `health` is NULL for a launch that comes from no trace. */
void render_occupancy_text(const struct health *health, const struct launch *launch,
                           const struct fit *fit);
void render_occupancy_json(const struct health *health, const struct launch *launch,
                           const struct fit *fit);
