/* Tells when no one place holds much of a cause, so that none is named as if it did. */
#pragma once

#include "viewer-cli/analysis/waits/parts.h"
#include "viewer-cli/analysis/waits/sites.h"

struct spread {
    size_t places;  /* 0 unless the cause is spread */
    uint32_t cover; /* the innermost line under which most of it lies: a frame, or NONE */
    struct trace_site largest;
    struct origin origin; /* of the largest */
    int64_t largest_ns, total_ns;
};

/* Whether the largest place is still too large to pass over. */
static inline bool spread_has_leader(const struct spread *spread)
{
    return 4 * spread->largest_ns >= spread->total_ns;
}

/* `gain_ns` is that of the whole cause. */
struct spread spread_of_parts(const struct model *model, const struct parts *parts,
                              int64_t gain_ns);
struct spread spread_of_sites(const struct model *model, const site_list *sites);
