/* What the trace shows of a flaw inside a kernel. */
#pragma once

#include "viewer-cli/analysis/waits/evidence.h"
#include "viewer-cli/render/output/words.h"

/* Returns a new string, which completes "`relax` (op 17, stream 13) ...". */
char *flaw_evidence(const struct model *model, const struct wait *wait);

/* Completes "pad ...". */
struct words words_padding(const struct model *model, uint32_t op);

/* The first word of the kernel's name, which a shell and a regular expression take as it is. */
struct words words_plain_name(const struct trace *trace, const struct trace_op_config *op_config);
