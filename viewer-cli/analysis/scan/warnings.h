/* The warnings that come from what the program did, rather than from the trace's own rows of
 * health. */
#pragma once

#include "viewer-cli/analysis/measure/health.h"
#include "viewer-cli/analysis/measure/op_config_times.h"

/* For a trace that is in memory. */
void health_add_warnings(struct health *health, const struct model *model);

/* The same, segment by segment. */
struct warnings {
    struct op_config_time *times;
    int64_t *paused_ns; /* by process */
    int64_t ops_without_call, inferred_edges, clocks_apart_ns;
    bool has_impossible_times;
    ARRAY(char *) stuck_calls;
};

struct warnings warnings_start(const struct trace *trace);
void warnings_add(struct warnings *warnings, const struct segment *segment);
void warnings_finish(struct warnings *warnings, const struct model *model, struct health *health);
