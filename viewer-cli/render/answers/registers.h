#pragma once

#include "viewer-cli/analysis/kernels/kernels.h"
#include "viewer-cli/analysis/kernels/registers.h"

/* The table of counts for the first `count` kernels, and what its reasons mean. */
void render_registers_text(const struct trace *trace, const struct kernel_stats *rows, size_t count,
                           const build_log *log, bool with_full_names);

/* Adds fields to a kernel's object. */
void render_registers_json(const struct trace *trace, const struct trace_op_config *op_config,
                           const build_log *log);
