/* A file's bytes, decompressed if it is gzipped. */
#pragma once

#include "base/error.h"

#include <stdint.h>
#include <zlib.h>

struct source {
    gzFile file;
    int64_t file_bytes;
    bool breaks_off; /* its compressed data is damaged or cut short */
};

bool source_open(struct source *source, const char *path, struct error *error);

/* Returns the number of bytes, 0 at the end, or -1 once the file unpacks to more than any real
 * trace does. Shows its progress. */
int64_t source_read(struct source *source, void *bytes, size_t size, struct error *error);

void source_close(struct source *source);
