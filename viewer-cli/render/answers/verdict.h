/* The head of `overlap`'s report: how each device spent its time, and the verdict on it. */
#pragma once

#include "viewer-cli/analysis/findings/overlap.h"

void render_verdict_text(const struct model *model, const struct overlap *overlap,
                         const struct device_overlap *device);
