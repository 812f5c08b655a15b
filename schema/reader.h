/* The one way out of a trace. Nothing here changes the file, and none of it is trusted. */
#pragma once

#include "schema/reader_file.h"
#include "schema/trace.h"

/* Whether these first bytes begin an SQLite database. */
bool reader_matches(const void *head, size_t size);

/* Whether it is marked as ours. */
bool reader_owns(sqlite3 *database);

/* Whether it is a trace of a format that this build reads. An older one then has today's views.
 * Call it once for a connection. */
bool reader_check(sqlite3 *database, struct error *error);

/* Opens and checks. */
sqlite3 *reader_open(const char *path, struct error *error);

/* Returns 0 if there is no such operation. */
int64_t reader_start_of_op(sqlite3 *database, int64_t id);

/* Another connection to the same file, for another thread; NULL if there can be none. */
sqlite3 *reader_open_again(sqlite3 *database);

/* A view can run for ever. Until this is called with NULL, queries fail once they have done far
 * more work than a file of that size needs. */
void reader_limit_work(sqlite3 *database, int64_t *allowance);

void trace_free(struct trace *trace);
