#pragma once

#include "viewer-cli/analysis/overlap.h"
#include "viewer-cli/render/common.h"

/* Spells out at most `most_findings`, and names the others. */
void render_overlap_text(const struct subject *subject, const struct overlap *overlap,
                         size_t most_findings);
void render_overlap_json(const struct subject *subject, const struct overlap *overlap);
