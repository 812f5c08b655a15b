/* Holds a trace at a steady size. Rows go in the order in which they came, and SQLite reuses their
 * pages. */
#pragma once

#include "schema/writer.h"

/* Deletes what was added over `keep_ns` of work before `now_ns`. Of a time without operations, only
 * a little counts, and `rest_ns` in which nothing was recorded. It goes by when this was called, so
 * call it often. */
void writer_keep_last(struct writer *writer, int64_t now_ns, int64_t keep_ns, int64_t rest_ns);
