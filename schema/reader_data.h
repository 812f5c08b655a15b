/* Loads buffers and what operations touch of them. What refers to a row that a trimmed trace has
 * lost counts as not known. */
#pragma once

#include "schema/loader.h"

void load_buffer(struct loader *loader);
void load_region(struct loader *loader);
void load_touch_set(struct loader *loader);
void load_span(struct loader *loader);

/* `queries` has one for each data table, and must outlast the fetchers. */
bool fetchers_prepare(struct loader *loader, sqlite3 *database, const struct loader_query *queries);
void fetchers_finalize(struct loader *loader);

/* Takes a column that names a set. */
uint32_t take_touch_set(struct loader *loader);
