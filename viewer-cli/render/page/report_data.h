/* What the report's script reads: columns of numbers, a zero byte, and a JSON document that
 * describes them. page/data.js is its other half. */
#pragma once

#include "viewer-cli/analysis/views/preview.h"
#include "viewer-cli/render/phrases/subject.h"

#include <stdio.h>

/* Writes it packed, as a script element. `previews` are of the first `count` findings. Returns the
 * window that the page opens on. */
struct interval render_report_data(FILE *file, const struct subject *subject,
                                   const struct overlap *overlap, const struct preview *previews,
                                   size_t count);

/* The same for a trace that is shown beside the page's own. It has no findings and no map, and
 * one without work adds nothing. The subject needs totals. */
void render_report_other_data(FILE *file, const struct subject *subject);
