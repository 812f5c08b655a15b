#pragma once

#include "viewer-cli/analysis/measure/health.h"
#include "viewer-cli/analysis/views/query.h"

/* These fetch the batches after the first, and return false if that fails. */

/* A table for each batch on a terminal, and tab-separated lines elsewhere. Warnings go to stderr.
 */
bool render_query_text(struct query_result *result, const struct health *health,
                       struct error *error);

/* On failure, the document stays open for the error. */
bool render_query_json(struct query_result *result, const struct health *health,
                       struct error *error);
