/* Steps from a server's waits for work. Requests that overlap count as one, unless each has a
 * thread. */
#pragma once

#include "viewer-cli/analysis/steps/step_marks.h"

struct step_marks step_requests_find(const struct model *model, const bool *scope);

/* The time without work that the operation ends, if that ended after `busy_until_ns`; or NULL. */
const struct trace_overhead *step_request_wait(const struct model *model, uint32_t op,
                                               int64_t busy_until_ns);
