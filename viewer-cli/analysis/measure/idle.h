/* The stretches in which a device ran none of a selection's operations. */
#pragma once

#include "viewer-cli/model/model.h"

struct idle_stretch {
    int64_t start_ns, end_ns;
    int64_t busy_before_ns; /* since the selection's start */
    uint32_t ended_by;      /* an operation */
    bool is_pause;          /* in recording, or in the program's work */
    bool is_queued;         /* that operation was issued in good time */
};

typedef ARRAY(struct idle_stretch) idle_list;

/* `scope` holds operations of one device. The stretches come in order of time. */
idle_list idle_find(const struct model *model, const bool *scope);

/* The same, operation by operation. */
struct idle_cursor {
    int64_t busy_until_ns, last_start_ns, busy_ns;
};

#define IDLE_CURSOR_START \
    ((struct idle_cursor){.busy_until_ns = NEVER_NS, .last_start_ns = NEVER_NS})

/* Returns whether the operation ends a stretch, and then sets that. */
bool idle_advance(struct idle_cursor *cursor, const struct model *model, uint32_t op,
                  struct idle_stretch *stretch);

struct idle_piece {
    int64_t start_ns, end_ns;
    enum cause cause;
    uint32_t call; /* that the thread was in or on its way to; NONE if no call was recorded */
};

/* Cuts a stretch into what the next operation was waiting for, and visits the pieces, last first.
 */
void idle_visit(const struct model *model, const struct idle_stretch *stretch,
                void (*visit)(void *context, struct idle_piece piece), void *context);

/* What one operation added to its device's time, for all who add that up. */
struct idle_split {
    int64_t busy_ns;
    struct idle_stretch stretch;     /* that it ended, if there are pieces */
    ARRAY(struct idle_piece) pieces; /* last first */
};

/* Replaces the pieces with those of its stretch, in the same memory. */
void idle_cut(const struct model *model, struct idle_split *split);

/* As idle_advance, but fills in the whole split. */
bool idle_advance_and_cut(struct idle_cursor *cursor, const struct model *model, uint32_t op,
                          struct idle_split *split);
