/* What the report's timeline draws; page/data.js reads it. */
#pragma once

#include "viewer-cli/analysis/overlap.h"
#include "viewer-cli/render/common.h"

#include <stdio.h>

/* Writes JSON, a zero byte and then the tracks' numbers. The first `findings` get a preview. */
void render_report_data(FILE *file, const struct subject *subject, const struct overlap *overlap,
                        size_t findings);
