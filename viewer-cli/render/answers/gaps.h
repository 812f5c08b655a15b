#pragma once

#include "viewer-cli/analysis/scan/totals.h"
#include "viewer-cli/render/phrases/common.h"

void render_gaps_text(const struct subject *subject);
void render_gaps_json(const struct subject *subject);
