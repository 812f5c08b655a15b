/* What the commands that write a file say of it. Their text goes to stderr, since the file may be
 * stdout. */
#pragma once

#include "viewer-cli/analysis/measure/health.h"

/* `moved_to` may be NULL. */
void render_imported(const struct trace *trace, const char *source, const char *path,
                     const char *moved_to, bool as_json);

void render_saved(const struct health *health, const char *path, const char *next_step,
                  bool as_json);
