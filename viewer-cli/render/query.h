#pragma once

#include "viewer-cli/analysis/health.h"
#include "viewer-cli/analysis/query.h"

/* A table on a terminal, and tab-separated lines elsewhere. Warnings go to stderr. */
void render_query_text(const struct query_result *result, const struct health *health);
void render_query_json(const struct query_result *result, const struct health *health);
