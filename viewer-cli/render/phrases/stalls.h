/* What bounds a kernel, in words and in JSON. */
#pragma once

#include "viewer-cli/model/diagnosis.h"
#include "viewer-cli/render/output/words.h"

/* Returns a new string: "84% of its time goes to atomics, and 12% to waits at barriers". */
char *stalls_verdict(const struct diagnosis *diagnosis);

/* Returns a new string: "scan.cu:41: `sum += values[at];`". */
char *stalls_line(const struct trace *trace, uint32_t source_line);

/* Why the kernel's stalls have no lines, or NULL if they have. */
const char *stalls_why_no_lines(const struct diagnosis *diagnosis, const struct trace *trace,
                                const struct trace_op_config *op_config);

/* The fields bound, reasons and stalls. Each is null if `diagnosis` is NULL or not known. */
void render_stalls_json(const struct diagnosis *diagnosis, const struct trace *trace,
                        const struct trace_op_config *op_config);
