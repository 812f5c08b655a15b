/* Runs the passes that work a model out from a trace. */
#pragma once

#include "viewer-cli/model/model.h"

/* How much of the model is needed. Each is a part of the one before. */
enum depth {
    DEPTH_ALL,
    DEPTH_GATES, /* not how kernels slow each other, which replays and findings need */
    DEPTH_ORDER, /* what each call awaits and what must come before what, but not who is to blame */
    DEPTH_OP_CONFIGS, /* the footprints, and what is known of the devices */
};

/* The trace must outlive the model. Its kernels that launch others are lengthened to cover those.
 */
void model_build(struct model *model, struct trace *trace, enum depth depth);
