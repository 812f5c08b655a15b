/* Kernels' source, with each line's share of their time and its reason. */
#pragma once

#include "viewer-cli/analysis/kernels/kernels.h"
#include "viewer-cli/render/phrases/listing.h"
#include "viewer-cli/render/phrases/subject.h"

void render_kernel_stalls_text(const struct subject *subject, const struct kernel_table *table,
                               size_t most_kernels);

struct listing_view {
    /* `guilty_line` is the source line with the most of the kernel's reason, or NONE. */
    void (*show)(const struct listing *listing, uint32_t guilty_line);
    size_t most_lines;
};

/* The two parts of that text for one kernel. The heading is one line. */
void render_kernel_stalls_heading(const struct kernel_stats *row, int64_t total_ns);
void render_kernel_stalls_body(const struct trace *trace, const struct kernel_stats *row,
                               struct listing_view view);
