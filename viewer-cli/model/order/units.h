/* The loop in a stream: the shortest sequence whose repeats cover the most operations. */
#pragma once

#include "viewer-cli/model/model.h"

struct units {
    uint32_t count;    /* 0 if nothing repeats */
    uint32_t length;   /* in operations */
    uint32_t skipped;  /* operations in scope before the first unit */
    uint32_t first_op; /* of the first unit */
};

/* Looks only at the operations in `scope`; NULL is all. */
struct units units_find(const struct model *model, const bool *scope, uint32_t stream);

/* The same, for dealing over more streams. A graph's own edges stay, so a stream that runs one has
 * none. */
struct units units_to_deal(const struct model *model, const bool *scope, uint32_t stream);
