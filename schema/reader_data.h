/* Loads buffers and what operations touch of them. What refers to a row that a trimmed trace has
 * lost counts as not known. */
#pragma once

#include "schema/loader.h"

void load_buffer(struct loader *loader);
void load_region(struct loader *loader);
void load_touch_set(struct loader *loader);

bool fetchers_prepare(struct loader *loader, sqlite3 *database);
void fetchers_finalize(struct loader *loader);

/* Takes a column that names a set. */
uint32_t take_touch_set(struct loader *loader);
