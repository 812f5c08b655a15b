#pragma once

#include "viewer-cli/analysis/why.h"
#include "viewer-cli/render/common.h"

void render_why_text(const struct subject *subject, const struct why *why);
void render_why_json(const struct subject *subject, const struct why *why);
