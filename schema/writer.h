/* The one way into a trace: records in, rows out. The collector and the importers share it. */
#pragma once

#include "base/error.h"
#include "schema/writer_totals.h"

#include <sqlite3.h>

struct writer;

/* Starts a trace in an empty database, which stays the caller's. `host` may be NULL. A failure
 * here or later shows at the next commit. */
struct writer *writer_create(sqlite3 *database, const char *host);

/* Adds a record of the process that the caller numbers `source`. Names must come before their
 * use, and a process's RECORD_PROCESS first; all else may come in any order. The first process's
 * start becomes the trace's time zero. */
void writer_add(struct writer *writer, uint32_t source, const struct record *record);

/* Adds a row of `health` that is about the whole trace. */
void writer_note(struct writer *writer, enum health_kind kind, uint64_t count, const char *detail);

/* Makes all that was added visible to readers. */
bool writer_commit(struct writer *writer, struct error *error);

const struct writer_totals *writer_totals(const struct writer *writer);

/* Stores the calls that never returned, marks the trace closed, commits and frees the writer. */
bool writer_close(struct writer *writer, struct error *error);
