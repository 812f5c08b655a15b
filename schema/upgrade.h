/* Opens a trace of an older format as one of today's, without changing or copying the file. */
#pragma once

#include <sqlite3.h>
#include <stdbool.h>
#include <stdint.h>

/* Covers the file's tables and views with temporary ones, which last as long as the connection.
 * `format` is from 1 to TRACE_FORMAT. After a failure, the database has the error. */
bool upgrade_connection(sqlite3 *database, int64_t format);
