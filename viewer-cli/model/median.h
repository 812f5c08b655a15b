/* The median of a series of any length, from a bounded, evenly spread sample of it. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* A zeroed one is empty. */
struct median {
    int64_t kept[256];
    size_t count;
    size_t seen;
    unsigned halvings;
};

void median_add(struct median *median, int64_t value);

/* Returns `otherwise` if nothing was added. Ends the series, and leaves `kept` in order. */
int64_t median_of(struct median *median, int64_t otherwise);
