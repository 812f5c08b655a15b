#pragma once

#include "viewer-cli/analysis/waits/why.h"
#include "viewer-cli/render/phrases/common.h"

/* All of the text but its head, which says what the operation is and where it came from. */
void render_why_wait(const struct why_index *index, const struct why *why);

void render_why_text(const struct subject *subject, const struct why_index *index,
                     const struct why *why);
void render_why_json(const struct subject *subject, const struct why *why);
