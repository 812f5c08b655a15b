/* Runs the passes that work a model out from a trace. */
#pragma once

#include "viewer-cli/model/model.h"

/* The trace must outlive the model. Its kernels that launch others are lengthened to cover those.
 */
void model_build(struct model *model, struct trace *trace);

/* Only the footprints, and what is known of the devices. */
void model_build_op_configs(struct model *model, const struct trace *trace);

/* All but how kernels slow each other, which replays and findings need. */
void model_build_gates(struct model *model, struct trace *trace);
