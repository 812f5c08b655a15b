/* What `why` says of operations, for the report's panel. */
#pragma once

#include "viewer-cli/analysis/views/preview.h"
#include "viewer-cli/render/phrases/subject.h"

/* Adds "whys", which is HTML by operation's id, and "gaps", which is HTML by the id of the
 * operation that ended the gap and then by cause. A trace of over three times `most` operations has
 * them for its `most` longest waits and gaps, for as many operations from `first_ns` on, and for
 * those around each preview's example. */
void report_waits_json(const struct subject *subject, int64_t first_ns,
                       const struct preview *previews, size_t count, size_t most);
