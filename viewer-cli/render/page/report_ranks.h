/* The report's map of a job: how long each rank waited in collectives, and how long the others
 * waited for it, step by step. */
#pragma once

#include "viewer-cli/analysis/steps/steps.h"
#include "viewer-cli/render/phrases/subject.h"

/* Adds "ranks", which is null without a job. `steps` are the subject's own, and the other traces
 * are held against them by the job's clock. Without steps, equal parts of `whole` stand in. */
void report_ranks_json(const struct subject *subject, const struct steps *steps,
                       struct interval whole);
