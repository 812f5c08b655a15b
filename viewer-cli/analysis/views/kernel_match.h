/* Matches the kernels that only one run has with those that took their place in the other. */
#pragma once

#include "viewer-cli/analysis/views/run_summary.h"

/* Kernels of one run, the one with the most time first. */
struct kernel_group {
    ARRAY(const struct kernel_summary *) kernels;
    int64_t count, total_ns;
};

/* One of the groups is empty where nothing matches the other. */
struct kernel_match {
    struct kernel_group before, after;
};
typedef ARRAY(struct kernel_match) kernel_match_list;

/* Kernels match if they are of one kind, and come from one line. As an edit moves lines, the rest
 * then match by their function, and at last by the number of their launches. A kernel without a
 * site matches nothing. */
kernel_match_list kernel_matches_find(const struct run_summary *before,
                                      const struct run_summary *after);
void kernel_matches_free(kernel_match_list *matches);
