/* The words for what lines hold in memory. */
#pragma once

#include "viewer-cli/analysis/memory/ledger.h"

/* Returns a new string: the line, with the library's line under it. */
char *holding_text(const struct trace *trace, const struct holding *line);

/* What to do so that a trace like this one shows its framework's tensors. */
const char *holding_way_to_tensors(const struct trace *trace);

/* Returns a new string for each frame of a stack, the outermost first. */
typedef ARRAY(char *) frame_texts;
frame_texts holding_frames(const struct trace *trace, struct trace_place stack);
void frame_texts_free(frame_texts *texts);

/* Adds "site", "library" and "caller". */
void render_holding_place_json(const struct trace *trace, const struct holding *line);

/* An array of lines. Their bytes are divided by `steps`. */
void render_holdings_json(const struct trace *trace, const char *key, const holding_list *lines,
                          double steps);
