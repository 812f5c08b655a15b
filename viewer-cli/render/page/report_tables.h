/* The report's tables of kernels and of copies. */
#pragma once

#include "viewer-cli/render/output/words.h"
#include "viewer-cli/render/phrases/subject.h"

#include <stdio.h>

/* What ties an operation of that op config to its row. */
struct words report_row_key(const struct trace *trace, const struct trace_op_config *op_config);

void render_report_tables(FILE *file, const struct subject *subject);
