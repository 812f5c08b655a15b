/* Kernels' source with their stalls, as `kernels --stalls` gives it. It needs no script. */
#pragma once

#include "viewer-cli/analysis/findings/overlap.h"
#include "viewer-cli/analysis/kernels/kernels.h"
#include "viewer-cli/render/output/words.h"

#include <stdio.h>

/* The kernels whose stalls the page holds, with the most time first. */
struct report_stalls {
    ARRAY(const struct kernel_stats *) kernels;
    size_t omitted;
    int64_t total_ns; /* of all kernels */
};

/* `kernels` is what report_kernels_of gives, and must outlive the result. Those of the findings are
 * never left out. */
struct report_stalls report_stalls_of(const struct trace *trace, const struct kernel_table *kernels,
                                      const struct finding *findings, size_t finding_count);
void report_stalls_free(struct report_stalls *stalls);

/* What follows '#' in a link to that kernel's stalls. Empty if the page does not hold them. */
struct words report_stalls_address(const struct report_stalls *stalls, const struct trace *trace,
                                   const struct trace_op_config *op_config);

/* The same for a finding. Empty unless it is about a slow kernel. */
struct words report_stalls_finding_address(const struct report_stalls *stalls,
                                           const struct trace *trace,
                                           const struct finding *finding);

/* Text must be diverted to the file. Adds nothing if there are no kernels. */
void render_report_stalls(FILE *file, const struct trace *trace,
                          const struct report_stalls *stalls);
