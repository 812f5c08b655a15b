/* Cuts a long run into windows of some thousands of operations, and notes what each one holds. */
#pragma once

#include "viewer-cli/analysis/measure/idle.h"
#include "viewer-cli/analysis/measure/segment.h"
#include "viewer-cli/analysis/waits/evidence.h"

/* A trait is one thing that a gain can depend on, such as one line's idle time for one cause. */
struct trait {
    uint32_t span;   /* the trait that is the span of its device */
    bool is_count;   /* of operations, rather than a time */
    float looseness; /* how many times less closely it must be matched than a time in the span */
    bool is_always_kept; /* however little of it a window has */
};

struct trait_amount {
    uint32_t trait;
    float amount;
};

/* Whole steps, where those are short enough. It lasts until the next one. */
struct excerpt_window {
    int64_t from_ns;
    ARRAY(struct trait_amount) amounts;
};

struct excerpt_windows {
    ARRAY(struct excerpt_window) all;
    ARRAY(struct trait) traits;
    int64_t step_ops, step_ns; /* of the longest steps that a window can hold */

    struct window_tally *tally;
};

/* `scales` is by op config, or NULL: see totals_order. */
struct excerpt_windows *excerpt_windows_create(const struct trace *trace, int64_t ops,
                                               const double *scales);
void excerpt_windows_free(struct excerpt_windows *windows);

void excerpt_windows_expect_steps(struct excerpt_windows *windows, int64_t step_ops,
                                  int64_t step_ns);

/* For each segment: all its own operations in order, then their waits, and then settle. `idle` is
 * read only if the operation is selected. */
void excerpt_windows_add_op(struct excerpt_windows *windows, const struct segment *segment,
                            uint32_t op, const struct idle_split *idle, bool may_begin_window);
void excerpt_windows_add_wait(struct excerpt_windows *windows, const struct model *model,
                              const struct wait *wait);
void excerpt_windows_settle(struct excerpt_windows *windows);
