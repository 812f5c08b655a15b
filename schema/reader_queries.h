/* Runs the reader's queries. */
#pragma once

#include "schema/reader_rows.h"
#include "schema/row_chunks.h"

/* Runs those from `first` up to `end`. Without `row_chunks`, all the rows of a series are read. */
bool queries_run(struct loader *loader, sqlite3 *database, const struct row_chunks *row_chunks,
                 size_t first, size_t end, struct error *error);
