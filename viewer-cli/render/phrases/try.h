/* The command that tries a fix with no edit, and compares the two runs. */
#pragma once

#include "viewer-cli/analysis/waits/fix.h"
#include "viewer-cli/render/phrases/subject.h"

/* Returns a new string, or NULL if no variable tries the fix. */
char *try_of_fix(const struct subject *subject, const struct fix *fix);

/* The traced command as it can be pasted, or else a placeholder. */
const char *try_command_of(const struct trace *trace);
