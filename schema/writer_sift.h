/* Keeps the program's own numbers out of a record stream. The agent cannot tell them from
 * addresses, since only the writer knows the buffers. */
#pragma once

#include "schema/touch_text.h"
#include "schema/writer.h"

/* Returns a copy of the record that is about to be added, whose touches hold no value but addresses
 * in known buffers. It gives the same rows. Its text may lie in `scratch`. */
struct record writer_sift(const struct writer *writer, uint32_t source, const struct record *record,
                          struct touch_text *scratch);
