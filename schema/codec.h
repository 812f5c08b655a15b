/* Records to bytes and back. Needs only libc, so the agent shares it. */
#pragma once

#include "schema/record.h"

#include <stdbool.h>
#include <stddef.h>

/* No valid record is larger. */
#define RECORD_MAX_SIZE ((size_t)2 * (RECORD_MAX_TEXT + 1) + sizeof(struct record_header))

/* The header that `record` encodes to. A text beyond RECORD_MAX_TEXT is cut. */
struct record_header record_measure(const struct record *record);

/* Writes all that follows the header into `payload`, which must be zeroed. */
void record_encode(const struct record *record, struct record_header header, void *payload);

/* Whether a header's sizes can be right. Check this before reading its payload. */
bool record_header_is_valid(struct record_header header);

/* Returns false if the text is not terminated. The text points into `payload`, and is never
 * NULL. */
bool record_decode(struct record_header header, const void *payload, struct record *record);
