#pragma once

#include "viewer-cli/analysis/scan/totals.h"
#include "viewer-cli/render/phrases/common.h"

/* For other reports: one line, or nothing without steps; and a "steps" field. */
void render_steps_line(const struct trace *trace, const struct steps *steps);
void render_steps_field(const struct trace *trace, const struct steps *steps, bool with_each);

/* Lists the slowest `most_rows`, in their order. */
void render_steps_text(const struct subject *subject, size_t most_rows);
void render_steps_json(const struct subject *subject);
