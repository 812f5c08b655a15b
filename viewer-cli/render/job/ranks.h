#pragma once

#include "viewer-cli/job/verdict.h"

void render_ranks_text(const struct job_verdict *verdict);

/* Adds the fields to the open document. */
void render_ranks_json(const struct job_verdict *verdict);
