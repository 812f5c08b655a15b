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

struct spread spread_of_parts(const struct model *model, const struct parts *parts);
struct spread spread_of_sites(const struct model *model, const site_list *sites);
