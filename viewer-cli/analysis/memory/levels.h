/* Follows the bytes that are allocated through a run, in one pass that holds only what is live. */
#pragma once

#include "viewer-cli/analysis/memory/snapshot.h"

enum {
    CHART_COLUMNS = 80,
    FINE_COLUMNS = 5 * CHART_COLUMNS,
    STRETCH_COUNT = 5, /* a choice: into so many the steady steps are cut */
};

/* Some whole steps, on the host's clock. */
struct stretch {
    int64_t from_ns, to_ns;        /* the caller's; equal if there are no steps */
    int64_t floor_bytes, floor_ns; /* negative until it has been seen */
    int64_t top_bytes;
};

/* What was allocated during one of equal parts of the window. */
struct chart_column {
    bool is_seen; /* some of it is in the range */
    int64_t least_bytes, most_bytes;
};

struct level {
    int64_t peak_bytes, peak_ns;
    int64_t pool_bytes;     /* of the peak */
    struct allocation last; /* that made the peak; no bytes if the window began there */
    struct chart_column columns[FINE_COLUMNS];
    struct stretch stretches[STRETCH_COUNT];
    int64_t primed_bytes; /* the largest at LOCATION_PRIMING */
    struct snapshot fullest;
    struct memory_reading latest;
    /* The least that a reading had beside the allocations and the pools. Negative for none. */
    int64_t least_extra_bytes;
};

struct levels {
    /* The caller's. The window is not empty. */
    int64_t from_ns, to_ns;
    const char *range;
    struct level *devices;  /* with their stretches' times */
    struct level *programs; /* by device, zeroed: for the allocations that are no library's */

    struct level elsewhere[LOCATION_COUNT]; /* for all but LOCATION_GPU */
    int64_t found_bytes; /* of the buffers on GPUs whose allocation was not seen */
};

void levels_follow(struct levels *levels, struct ledger *ledger);

/* The most in each of fewer columns. */
void level_chart(const struct level *level, int64_t chart[CHART_COLUMNS]);
