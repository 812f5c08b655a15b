/* The warnings that come from what the program did, rather than from the trace's own rows of
 * health. */
#pragma once

#include "viewer-cli/analysis/measure/health.h"
#include "viewer-cli/analysis/measure/shape_times.h"

/* For a trace that is in memory. */
void health_add_doubts(struct health *health, const struct model *model);

/* The same, segment by segment. */
struct doubts {
    struct shape_time *times;
    int64_t *paused_ns; /* by process */
    int64_t ops_without_call, inferred_edges, clocks_apart_ns;
    bool has_impossible_times;
    ARRAY(char *) stuck_calls;
};

struct doubts doubts_start(const struct trace *trace);
void doubts_add(struct doubts *doubts, const struct segment *segment);
void doubts_finish(struct doubts *doubts, const struct model *model, struct health *health);
