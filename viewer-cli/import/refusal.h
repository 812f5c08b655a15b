/* What to say of a file that ktrace does not read: what it is, and the next step. */
#pragma once

#include <stddef.h>

#include <sqlite3.h>

/* These return NULL where they do not know the file. `head` is its first bytes. */
const char *refusal_by_content(const char *head, size_t size);
const char *refusal_by_name(const char *path);
const char *refusal_of_database(sqlite3 *database);
