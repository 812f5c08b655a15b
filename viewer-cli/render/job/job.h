/* The summary of a job. */
#pragma once

#include "viewer-cli/job/verdict.h"

/* The job's notes, with the warnings that all its traces share, or `with_all` of theirs. */
void render_job_health(const struct job *job, bool with_all, bool as_json);

void render_job_text(const struct job_verdict *verdict);

/* Adds the fields to the open object. */
void render_job_fields_json(const struct job_verdict *verdict);

/* Adds them as "job". */
void render_job_json(const struct job_verdict *verdict);
