#pragma once

#include "viewer-cli/analysis/views/info.h"
#include "viewer-cli/render/phrases/common.h"

/* `source` is the format that the file was in. */
void render_info_text(const struct subject *subject, const struct info *info, const char *source);
void render_info_json(const struct subject *subject, const struct info *info, const char *source);
