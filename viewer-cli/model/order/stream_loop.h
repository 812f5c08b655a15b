/* The loop in a stream: the shortest sequence whose repeats cover the most operations. */
#pragma once

#include "viewer-cli/model/model.h"

struct stream_loop {
    uint32_t iterations; /* 0 if nothing repeats */
    uint32_t length;     /* of one iteration, in operations */
    uint32_t first_op;   /* of the first iteration */
};

/* Looks only at the operations in `scope`; NULL is all. */
struct stream_loop stream_loop_find(const struct model *model, const bool *scope, uint32_t stream);

/* The same, for dealing over more streams. A graph's own edges stay, so a stream that runs one has
 * none. A long stream is dealt wherever it loops, so that a part of it is dealt as the whole is:
 * this returns the longest loop, with the iterations of all. `iterations_of` is by operation, and
 * may be NULL; those in a loop get the number of their iteration. */
struct stream_loop stream_loop_to_deal(const struct model *model, const bool *scope,
                                       uint32_t stream, uint32_t *iterations_of);

/* What repeats. Launch sizes may vary from one repeat to the next, so only the kernel's name
 * counts. */
uint32_t stream_loop_symbol(const struct model *model, uint32_t op);
