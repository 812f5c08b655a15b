/* Opens a trace of any supported format, told by its content. */
#pragma once

#include "base/error.h"
#include "schema/writer.h"

#include <stddef.h>

/* A format other than our own SQLite. Adding one takes a file and a row in import.c. */
struct importer {
    const char *name;
    /* Is given the file's first bytes, decompressed if it is gzipped. */
    bool (*matches)(const void *head, size_t size);
    /* Errors name the cause, but not the file. */
    bool (*read)(const char *path, struct writer *writer, struct error *error);
};

extern const struct importer record_stream_importer;

/* Whether the file begins as a trace of some format does. */
bool import_recognizes(const char *path);

/* Returns a read-only database in the current format: the file itself, or a temporary import of
 * it. `format_name` receives what it was. The error is one line that begins with the path. */
sqlite3 *import_open(const char *path, const char **format_name, struct error *error);
