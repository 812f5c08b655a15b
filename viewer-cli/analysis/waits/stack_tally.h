/* Adds up time by stack for several owners, such as the parts of a cause, to tell what most of each
 * one's stacks have in common. A zeroed tally is empty. */
#pragma once

#include "viewer-cli/model/origins.h"

struct stack_time {
    uint32_t owner;
    uint32_t frame, key; /* as origin_of takes them */
    int64_t ns;
};

struct stack_tally {
    ARRAY(struct stack_time) times;
    struct map known; /* owner and frame -> index in `times` */
};

void stack_tally_add(struct stack_tally *tally, struct stack_time time);

/* Returns a new array of `owners` origins, and frees the tally. A frame is named only if it stands
 * for most of its owner's time; but a caller is the one with the most. */
struct origin *stack_tally_finish(struct stack_tally *tally, const struct model *model,
                                  size_t owners);

/* The innermost frame under which more than `share` of the time lies, or NONE. `share` is at least
 * a half. */
uint32_t stacks_cover(const struct trace *trace, const struct stack_time *times, size_t count,
                      double share);
