/* The places at which a program makes its thread wait for the GPU. They follow from what was
 * called, not from how long it took, and so are the same in every run. */
#pragma once

#include "viewer-cli/analysis/measure/segment.h"

struct blocking_site {
    enum cause cause;
    char *call;
    char *place;  /* for people; empty if the trace has no sites */
    char *region; /* the file and function, which outlast an edit that moves the line */
    char *source;
    int64_t line;         /* or the offset in a module */
    int64_t count;        /* of the calls that selected work followed */
    int64_t steady_count; /* less those that hand data from one operation to another */
};

typedef ARRAY(struct blocking_site) blocking_list;

/* A zeroed one is empty. */
struct blocking_tally {
    blocking_list sites;
    struct intern places;
    struct map known; /* call info and cause -> site */
};

/* Counts a segment's calls as steady. Given the same segment again with `one_off`, which is by
 * operation, it takes that back for the calls before those. */
void blocking_tally_add(struct blocking_tally *tally, const struct segment *segment,
                        const bool *one_off);
void blocking_tally_free(struct blocking_tally *tally);

void blocking_free(blocking_list *sites);

/* Returns a new array by site of `after`: those that no site of `before` accounts for. */
bool *blocking_new(const blocking_list *before, const blocking_list *after);
