/* Holds a trace at a steady size. Rows go in the order in which they came, and SQLite reuses their
 * pages. */
#pragma once

#include "schema/writer.h"

/* Deletes what was added over `keep_ns` before `now_ns`. It goes by when this was called, so call
 * it often. */
void writer_keep_last(struct writer *writer, int64_t now_ns, int64_t keep_ns);
