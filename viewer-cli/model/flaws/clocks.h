/* Kernels that ran while power or heat held the GPU's clocks well under what their load should get.
 */
#pragma once

#include "viewer-cli/model/model.h"

void clocks_find_flaws(struct model *model);

/* The reading of the operation's device that covers its middle, or NULL. */
const struct trace_reading *clocks_reading_of(const struct model *model, uint32_t op);

/* What the SMs should run at under that reading's load; 0 if that is not known. */
double clocks_due_mhz(const struct trace *trace, const struct trace_reading *reading);
