/* The waits that carry data, and so must stay. */
#pragma once

#include "viewer-cli/analysis/findings/finding.h"
#include "viewer-cli/analysis/scan/totals.h"

/* Those of one cause at one site. */
struct kept {
    struct evidence evidence;
    uint32_t site; /* or NONE */
};

typedef ARRAY(struct kept) kept_list;

/* Returns those in scope that last for a notable share of `span_ns`, the longest first. Also
 * counts, for each of the findings from `first` on, the waits that stay where its example is. */
kept_list kept_find(const struct totals *totals, const bool *scope, int64_t span_ns,
                    finding_list *findings, size_t first);
