/* A window of the timeline, cut into columns: what each stream did in each. */
#pragma once

#include "viewer-cli/model/replay/replay.h"

enum {
    STRIP_COLUMNS = 64, /* where the output is to be pasted */
    STRIP_MOST_COLUMNS = 1000,
};

struct strip_row {
    uint32_t stream;                       /* beyond the trace's, for one that a replay added */
    double *kernel_share, *transfer_share; /* of each column's time */
};

struct strip {
    struct interval window;
    int columns;
    ARRAY(struct strip_row) rows; /* the busiest streams, in the trace's order */
    size_t hidden_streams;
    enum cause *idle_causes; /* by column, if asked for: the largest of a mostly idle one */
};

/* `scope` holds operations of one device. Without a schedule, shows the recording. */
void strip_build(struct strip *strip, const struct model *model, const struct schedule *schedule,
                 const bool *scope, struct interval window, int columns, size_t most_rows);

/* The same in steps. `streams_ns` is by stream, and decides which of them get a row. */
void strip_weigh(int64_t *streams_ns, const struct model *model, const struct schedule *schedule,
                 const bool *scope, struct interval window);
void strip_start(struct strip *strip, const int64_t *streams_ns, size_t count,
                 struct interval window, int columns, size_t most_rows);
void strip_paint(struct strip *strip, const struct model *model, const struct schedule *schedule,
                 const bool *scope);

/* Adds a time to the shares, which are by column. */
void strip_paint_time(const struct strip *strip, double *shares, struct interval time);

void strip_free(struct strip *strip);

/* The first operation in scope that starts then or later, or else the last; or NONE. */
uint32_t strip_op_near(const struct model *model, const bool *scope, int64_t at_ns);

/* All of `whole` if its operations are few enough to tell apart, and otherwise the part around
 * `op`, which may be NONE. */
struct interval strip_choose_window(const struct model *model, const bool *scope,
                                    struct interval whole, uint32_t op);

/* The part of `whole` that holds an operation and a few on each side. */
struct interval strip_window_around(const struct model *model, const bool *scope,
                                    struct interval whole, uint32_t op);
