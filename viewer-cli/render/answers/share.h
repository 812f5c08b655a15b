#pragma once

#include "viewer-cli/analysis/kernels/mixes.h"
#include "viewer-cli/analysis/kernels/pairing.h"
#include "viewer-cli/render/phrases/common.h"

struct share_report {
    const struct trace_op_config *op_configs[2];
    int64_t ratio[2];
    struct mixes mixes;
    struct pairing pairing;
};

void render_share_text(const struct subject *subject, const struct share_report *report);
void render_share_json(const struct subject *subject, const struct share_report *report);
