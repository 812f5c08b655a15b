/* One finding of `overlap`: the problem, its place, what to do and what that gains. */
#pragma once

#include "viewer-cli/analysis/findings/overlap.h"
#include "viewer-cli/render/phrases/common.h"

/* `number` is the one that it is printed under, from 1. In brief, a finding that has a place is
 * given without its evidence. */
void render_finding_text(const struct subject *subject, const struct overlap *overlap,
                         const struct finding *finding, size_t number, bool in_brief);
void render_finding_json(const struct subject *subject, const struct finding *finding);
