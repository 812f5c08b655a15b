/* What a change would do to a whole job's span. */
#pragma once

#include "viewer-cli/job/verdict.h"

void render_job_forecast_text(const struct job_verdict *verdict,
                              const struct job_forecast *forecast);

/* Adds "job" to the open document. */
void render_job_forecast_json(const struct job_verdict *verdict,
                              const struct job_forecast *forecast);
