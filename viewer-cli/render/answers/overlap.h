#pragma once

#include "viewer-cli/analysis/findings/overlap.h"
#include "viewer-cli/render/phrases/common.h"

/* All but those that are not worth fixing, or that repeat another's fix. */
size_t findings_major_count(const struct overlap *overlap);

/* The parts of the text: what stands before the findings, and what follows the first
 * `shown`. */
void render_findings_lead(const struct subject *subject, const struct overlap *overlap);
void render_findings_close(const struct model *model, const struct overlap *overlap, size_t shown);

/* Spells out at most `most_findings`, or for 0 what fits a screen, and names the others. */
void render_overlap_text(const struct subject *subject, const struct overlap *overlap,
                         size_t most_findings);
void render_overlap_json(const struct subject *subject, const struct overlap *overlap);
