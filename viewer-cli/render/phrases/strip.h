/* The text timeline. */
#pragma once

#include "viewer-cli/analysis/measure/strip.h"

/* What a line takes beside its columns, at most. */
int render_strip_margin(const struct trace *trace);

void render_strip(const struct trace *trace, const struct strip *strip);
void render_strip_axis(const struct trace *trace, const struct strip *strip);

/* An item of an array. */
void render_strip_json(const struct trace *trace, uint32_t device, const struct strip *strip);
