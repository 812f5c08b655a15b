/* Adds up kernels' time by the code that launched them. */
#pragma once

#include "viewer-cli/analysis/measure/segment.h"

enum grouping {
    BY_LINE,
    BY_FUNCTION,
    BY_OPERATOR,
    BY_MODULE,
    GROUPING_COUNT,
};

/* "line", "function" and so on. */
extern const char *const grouping_names[GROUPING_COUNT];

/* What a kernel is part of, where no operator or module names it. */
enum kernel_part {
    PART_OF_OTHER,
    PART_OF_BACKWARD,
    PART_OF_OPTIMIZER,
    PART_OF_GRAPH,      /* whose capture was not recorded */
    PART_OF_UNRECORDED, /* its launch is not in the trace */
};

struct kernel_place {
    struct trace_site place; /* its `function` is NULL where the row is at no place */
    int64_t last_line;       /* of a module that goes by its lines */
    const char *name;        /* of an operator, an autograd node or a class; or NULL */
    enum kernel_part part_of;
    struct trace_site under; /* the user's line, where the row is only a part of that */
    uint32_t whole;          /* the row of that line, until they are sorted; or NONE */
    int64_t count, total_ns;
    int64_t within_ns;       /* with what the functions that it calls launched */
    struct trace_op longest; /* if it has a count */
    int64_t last_kernel;     /* its number among them all */
};

/* Zero all but `by` to start. */
struct kernel_places {
    enum grouping by;
    ARRAY(struct kernel_place) rows; /* the most time first */
    int64_t total_ns;
    int64_t named_ns;             /* of the kernels whose operator or module is known */
    int64_t nameless_backward_ns; /* of those in a backward pass whose node is not known */
    int64_t kernels;
    struct intern keys, names;
    struct kernel_code *codes; /* by frame */
    struct line_span *spans;   /* likewise, for modules */
};

/* A kernel counts for the innermost line of the user's own code, or else for its site. A line with
 * much of the time is split into the libraries' lines and the autograd nodes under it. By function,
 * a kernel also counts as within each of the functions above it. `context` is the places. */
void kernel_places_add(void *context, const struct segment *segment);
void kernel_places_finish(struct kernel_places *places);
void kernel_places_free(struct kernel_places *places);
