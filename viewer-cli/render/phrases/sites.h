#pragma once

#include "viewer-cli/analysis/findings/findings.h"

/* Prints where a wait was held, if that is known, under `indent`. `range` may be NONE. */
void render_wait_place(const struct model *model, const struct wait *wait, uint32_t range,
                       const char *indent);

void render_place_of_wait(const struct trace *trace, struct wait_place place, const char *indent);

/* The same for a finding, with its other large sites; or that it is spread over many. */
void render_finding_places(const struct model *model, const struct finding *finding,
                           size_t most_sites);

/* If one of the findings is at a place without a line, says why, and how to get lines. */
void render_findings_without_lines(const struct model *model, const struct finding *findings,
                                   size_t count);

/* The text, or null for NONE. */
void render_site_json(const struct trace *trace, const char *key, uint32_t site);

/* Adds a finding's "site", "spread", "range" and "sites". */
void render_finding_places_json(const struct model *model, const struct finding *finding);

/* Whether the wait was "at" its site or "before" it. */
const char *wait_preposition(const struct model *model, const struct wait *wait);
