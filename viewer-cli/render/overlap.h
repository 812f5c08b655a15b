#pragma once

#include "viewer-cli/analysis/overlap.h"
#include "viewer-cli/render/common.h"
#include "viewer-cli/render/words.h"

const char *no_findings_meaning(const struct subject *subject, const struct overlap *overlap);

/* Returns a new string: what follows the cause's name. */
char *finding_headline(const struct model *model, const struct overlap *overlap,
                       const struct finding *finding);

/* What a reader should know of its gain; mostly empty. */
struct words finding_caveat(const struct finding *finding);

/* Spells out at most `most_findings`, or for 0 what fits a screen, and names the others. */
void render_overlap_text(const struct subject *subject, const struct overlap *overlap,
                         size_t most_findings);
void render_overlap_json(const struct subject *subject, const struct overlap *overlap);
