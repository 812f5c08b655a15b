/* What the host's time went to. */
#pragma once

#include "viewer-cli/analysis/waits/parts.h"

/* Returns a new string: "at train.py:41 in step: `...`, collecting garbage". */
char *part_text(const struct trace *trace, const struct part *part);

/* Those of note, up to `most`. With `span_ns`, each has its gain as a share of that, and otherwise
 * its time; but one that holds nearly all has no figure, since the cause's own says as much. */
void render_parts_text(const struct trace *trace, const struct parts *parts, size_t most,
                       int64_t span_ns, const char *indent);

void render_parts_json(const struct trace *trace, const struct parts *parts, bool with_gains);

/* Null for a place that is not known. */
void render_place_json(const char *key, const struct trace_site *place);
