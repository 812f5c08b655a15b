/* Fills in the {fields} of a cause's note, from one wait. */
#pragma once

#include "viewer-cli/analysis/evidence.h"
#include "viewer-cli/render/words.h"

/* Returns a new string. */
char *note_fill(const struct model *model, const struct wait *wait, const char *template);
