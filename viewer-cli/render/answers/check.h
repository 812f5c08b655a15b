#pragma once

#include "viewer-cli/analysis/views/check.h"

void render_check(const struct health *health, const struct check_rules *rules,
                  const failure_list *failures, bool as_json);
