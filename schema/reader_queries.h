/* Runs the reader's queries. */
#pragma once

#include "schema/reader_rows.h"
#include "schema/reader_window.h"

/* Runs those from `first` up to `end`. Without `blocks`, all the rows of a series are read. */
bool queries_run(struct loader *loader, sqlite3 *database, const struct blocks *blocks,
                 size_t first, size_t end, struct error *error);
