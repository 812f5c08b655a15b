/* The evidence for one wait, and its fix, in sentences. Both return new strings. */
#pragma once

#include "viewer-cli/analysis/waits/fix.h"

char *note_of_wait(const struct model *model, const struct wait *wait);

char *help_of_fix(const struct model *model, const struct fix *fix);
