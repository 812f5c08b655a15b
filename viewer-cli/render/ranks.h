#pragma once

#include "viewer-cli/analysis/health.h"
#include "viewer-cli/analysis/ranks.h"

void render_ranks_text(const struct health *health, const struct ranks *ranks);
void render_ranks_json(const struct health *health, const struct ranks *ranks);
