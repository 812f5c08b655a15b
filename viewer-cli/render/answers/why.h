#pragma once

#include "viewer-cli/analysis/waits/why.h"
#include "viewer-cli/render/phrases/common.h"

/* All of the text but its head, which says what the operation is and where it came from. */
void render_why_wait(const struct why_index *index, const struct why *why);

/* Where the host was in that part of a gap. Prints nothing if that is not known. */
void render_gap_places(const struct trace *trace, const struct gap_cause *cause,
                       const char *indent);

void render_why_text(const struct subject *subject, const struct why_index *index,
                     const struct why *why);
void render_why_json(const struct subject *subject, const struct why *why);
