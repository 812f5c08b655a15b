/* Makes the summary of a trace. */
#pragma once

#include "viewer-cli/job/summary.h"
#include "viewer-cli/model/order/scenario.h"

/* Whether the trace has collectives of two ranks or more. */
bool survey_sees_job(const struct model *model);

/* The process's own, or else its place in the largest group that it is known to be in; or -1. */
int64_t survey_rank_number(const struct trace *trace, uint32_t process);

/* `scenario` may be NULL. The summary gets no path. */
void survey_trace(struct summary *summary, const struct model *model, const bool *selected,
                  const struct scenario *scenario);
