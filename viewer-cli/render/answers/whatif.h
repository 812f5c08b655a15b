#pragma once

#include "viewer-cli/analysis/findings/whatif.h"
#include "viewer-cli/render/phrases/common.h"

void render_whatif_text(const struct subject *subject, const struct scenario *scenario,
                        const struct whatif *whatif);

/* A zeroed `whatif` stands for a selection without work. */
void render_whatif_json(const struct subject *subject, const struct scenario *scenario,
                        const struct whatif *whatif);
