/* Which frame of a stack a user would call its site. */
#pragma once

#include "collector/symbols.h"
#include "schema/record.h"

/* Fills in a RECORD_SITE's body for a RECORD_STACK's text, and returns its own text as a new
 * string; NULL if all its frames are CUDA's. Without `symbols` it reads no file, and so is quick
 * and rough. */
char *site_of_stack(struct symbols *symbols, const char *stack, struct record_site *site);
