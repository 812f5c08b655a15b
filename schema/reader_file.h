/* Opening a database in the way that is safe for it: finished, live, cut short, or on a disk whose
 * locks do not work. No way changes the file, or can harm a collector that is writing it. */
#pragma once

#include "base/error.h"

#include <sqlite3.h>

/* Opens any database read-only and untrusted, as it stands now: rows that arrive later are not
 * seen. Errors name the cause, but not the file. */
sqlite3 *reader_open_database(const char *path, struct error *error);

/* The same in two steps, for a private file that is filled in between. */
sqlite3 *reader_open_copy(const char *path, struct error *error);
bool reader_begin_copy(sqlite3 *database, int descriptor, struct error *error);

/* Another connection to the same file; NULL if there can be none. */
sqlite3 *reader_reopen_database(sqlite3 *database);

/* Whether it was being written, and the log with its latest rows is not beside it. */
bool reader_lacks_log(sqlite3 *database);

/* Words the database's last failure for the user. Returns false. */
bool reader_fail(sqlite3 *database, struct error *error);
