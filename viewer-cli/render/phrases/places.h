/* The words for a place in the program. */
#pragma once

#include "viewer-cli/analysis/measure/forecast.h"
#include "viewer-cli/model/origins.h"
#include "viewer-cli/render/output/words.h"

/* The site itself, or the library's line where the user has none on the stack. */
struct trace_site place_line(const struct trace *trace, const struct trace_site *site,
                             const struct origin *origin);

/* Returns a new string: "fit.py:24 in main: `fit()`, through lib/net.py:70 in forward, in
 * aten::linear". */
char *place_text(const struct trace *trace, const struct trace_site *site,
                 const struct origin *origin);

/* Returns a new string: only the innermost line of those. */
char *place_text_in_short(const struct trace *trace, const struct trace_site *site,
                          const struct origin *origin);

/* Returns a new string. Code without a line goes by its plain name, if it has one. */
char *place_text_of_frame(const struct trace *trace, uint32_t frame);

/* Whether a place has so much of a cause that its own figure would only repeat the cause's. */
static inline bool place_holds_all(int64_t ns, int64_t total_ns)
{
    return 10 * ns >= 9 * total_ns;
}

/* "costs at most 12%". */
struct words place_cost(const struct gain *gain, bool is_estimate, int64_t span_ns);

/* Prints the text with its first word stressed. */
void render_place_line(const char *indent, const char *text);

/* For a place without a line, prints why it has none and how to get one, unless a warning of the
 * trace says so, and returns true. The
 * place's `function` may be NULL. */
bool render_missing_line(const struct trace *trace, const struct trace_site *place);

/* Null for NONE. */
void render_frame_json(const struct trace *trace, const char *key, uint32_t frame);

/* Adds "library", "operator", "planning" and "caller". */
void render_origin_json(const struct trace *trace, const struct origin *origin);
