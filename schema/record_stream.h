/* Record streams (.krec): the agents' records as they arrived, in a gzip file. They do not depend
 * on the SQL schema, which makes them the lasting form of a test recording. */
#pragma once

#include "base/error.h"
#include "schema/record.h"

#include <stddef.h>

/* Whether these first bytes, once decompressed, begin a record stream. */
bool record_stream_matches(const void *head, size_t size);

struct record_sink;

/* Never replaces an existing file. */
struct record_sink *record_sink_create(const char *path, struct error *error);
void record_sink_add(struct record_sink *sink, uint32_t source, const struct record *record);

/* Frees the sink, and returns false if any write failed. */
bool record_sink_close(struct record_sink *sink);

typedef void record_visitor(void *context, uint32_t source, const struct record *record);

/* Visits every record. A stream that breaks off ends with a HEALTH_DAMAGED record. Returns false
 * only if the file is no record stream of a version that this build reads. */
bool record_stream_read(const char *path, record_visitor *visit, void *context,
                        struct error *error);
