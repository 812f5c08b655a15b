/* The head of `overlap`'s report: how each device spent its time, and the verdict on it. */
#pragma once

#include "viewer-cli/analysis/overlap.h"
#include "viewer-cli/render/words.h"

struct words verdict_meaning(const struct device_overlap *device);

/* Their share of the time and their speeds, beside the link's. */
struct words verdict_copies(const struct trace *trace, const struct device_overlap *device);

void render_verdict_text(const struct trace *trace, const struct overlap *overlap,
                         const struct device_overlap *device);
