/* Opens a trace of any supported format, told by its content. */
#pragma once

#include "base/error.h"
#include "schema/writer.h"

#include <stddef.h>
#include <stdio.h>

/* A format other than our own SQLite. Adding one takes a file and a row in import.c. Errors name
 * the cause, but not the file. */
struct importer {
    const char *name;
    /* For a format of its own. The first bytes come decompressed, and end with a NUL. */
    bool (*matches)(const void *head, size_t size);
    bool (*read)(const char *path, struct writer *writer, struct error *error);
    /* For a database: a table that marks it. */
    const char *table;
    bool (*read_database)(sqlite3 *database, struct writer *writer, struct error *error);
};

extern const struct importer record_stream_importer, xla_importer, kineto_importer, nsys_importer,
    nvprof_importer;

/* Whether the file begins as a trace of some format does. */
bool import_recognizes(const char *path);

/* For a file of a known kind that needs another tool first: what it is, and the next step.
 * Otherwise NULL. */
const char *import_refusal(const char *path);

/* Returns a read-only database in the current format: the file itself, or a temporary import of
 * it. `format_name` receives what it was. The error is one line that begins with the path. */
sqlite3 *import_open(const char *path, const char **format_name, struct error *error);

/* Writes an open trace to a file. */
bool import_save(sqlite3 *database, FILE *file, struct error *error);
