/* What a rank spent its time on outside collectives. */
#pragma once

#include "viewer-cli/analysis/measure/idle.h"
#include "viewer-cli/job/rank_view.h"

struct use_tally {
    bool is_steady; /* start-up is over */
    struct idle_cursor cursor;
    struct intern places, names;
    ARRAY(uint32_t) of_places;       /* uses; several sites can be on one line */
    uint32_t of_causes[CAUSE_COUNT]; /* the uses that have no place, plus one */
    ARRAY(struct time_use) work;
    struct map work_numbers;

    /* Since the last collective kernel. The main use is the one that has had more idle time than
     * all the others together, if any has. */
    int64_t idle_ns, margin_ns;
    uint16_t main_use;
};

#define USE_TALLY_START ((struct use_tally){.cursor = IDLE_CURSOR_START, .main_use = NO_USE})

/* Adds to the rank's busy and idle time, and fills in the idle time before each of its kernels. Add
 * the segments in order. */
void uses_add(struct use_tally *tally, struct rank *rank, const struct rank_view *view);

/* Completes the rank's uses, and frees the tally. */
void uses_finish(struct use_tally *tally, struct rank *rank);
