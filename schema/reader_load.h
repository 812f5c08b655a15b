/* Loads a whole trace, or a window of it. */
#pragma once

#include "schema/reader.h"

/* Loads the devices, processes, settings and problems. Free the trace even on failure. */
bool reader_load_summary(sqlite3 *database, struct trace *trace, struct error *error);

/* Loads everything, and joins each operation to its call. Free the trace even on failure. */
bool reader_load(sqlite3 *database, struct trace *trace, struct error *error);

/* What a command can do without. */
struct reader_part {
    int64_t from_ns,
        to_ns;       /* all but this window, with enough around it to explain its operations */
    bool skips_host; /* calls, overheads and ranges; the operations then come in any order */
};

/* May load more than the part. Free the trace even on failure. */
bool reader_load_part(sqlite3 *database, struct reader_part part, struct trace *trace,
                      struct error *error);
