/* Fills in the {fields} of a cause's note, from one wait. */
#pragma once

#include "viewer-cli/analysis/waits/evidence.h"
#include "viewer-cli/render/output/words.h"

/* Returns a new string. For a help in general terms, the model and the wait are NULL. */
char *note_fill(const struct model *model, const struct wait *wait, const char *template);
