/* What is said of a program that ran out of a GPU's memory. */
#pragma once

#include "viewer-cli/analysis/memory/shortage.h"

/* Puts it first among the trace's problems, so that every answer begins with it. The shortage may
 * be NULL. */
void shortage_tell(const struct shortage *shortage, struct trace *trace);

void render_shortage_json(const char *key, const struct shortage *shortage);
