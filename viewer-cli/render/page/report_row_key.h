/* How the page names a kernel or a kind of copy in its links. */
#pragma once

#include "viewer-cli/render/output/words.h"

/* What ties an operation of that op config to its row. */
struct words report_row_key(const struct trace *trace, const struct trace_op_config *op_config);
