/* The spans of the report's timeline as bytes. page/data.js reads them. */
#pragma once

#include "viewer-cli/render/export/folded.h"
#include "viewer-cli/render/page/report_labels.h"

/* Times are in units of `unit_ns`. */
void report_columns_add(FILE *file, struct report_labels *labels, const track_list *tracks,
                        const struct folded_lines *lines, int64_t unit_ns);
