/* A trace that is too long to hold in memory. */
#pragma once

#include "viewer-cli/analysis/measure/segment_plan.h"
#include "viewer-cli/analysis/measure/selection.h"
#include "viewer-cli/analysis/scan/warnings.h"

#include <pthread.h>

struct segments {
    sqlite3 *database;
    struct filter filter;
    unsigned left_out; /* topics of warnings; set it before opening */
    struct row_chunks row_chunks;
    struct segment_plan plan;
    struct catalog catalog;
    struct model op_configs; /* the catalog's model */
    struct health health;    /* with the warnings of the last visit */
    bool has_selected;       /* that found an operation which the filters leave */

    /* After a failure. */
    struct error error;
    bool has_filter_error; /* the filters are at fault, and not the trace */
};

/* At DEPTH_OP_CONFIGS no calls are read, and the operations come in any order. A range chooses
 * operations by their calls, and so needs more. */
enum depth depth_for(enum depth wanted, const struct filter *filter);

/* Reads only the plan. It must not move, and the database must outlive it. */
void segments_plan(struct segments *segments, sqlite3 *database, const struct filter *filter);

/* Loads the catalog, for visits of up to this depth. */
bool segments_open(struct segments *segments, enum depth depth);
void segments_free(struct segments *segments);

/* Some pieces of it in memory. It must not move. */
struct extract {
    struct trace trace;
    struct model model;
    bool *visible; /* what the filters leave; nothing, if the range that they name is not there */
    bool lacks_range;
    struct error error;
};

struct extract_order {
    const struct piece *pieces; /* in order */
    size_t count;
    enum depth depth;
    int64_t lead_ns; /* at least */
    bool is_weighed; /* it is to be replayed, as an excerpt */
    sqlite3 *database;
    pthread_mutex_t *lock; /* of that, if threads share it; or NULL */
};

/* Threads may do so at once. Free the extract even on failure. */
bool extract_load(struct extract *extract, const struct segments *segments,
                  struct extract_order order);
void extract_free(struct extract *extract);

/* The same on the trace's own connection, which keeps the error. */
bool segments_extract(struct segments *segments, struct extract *extract,
                      struct extract_order order);
