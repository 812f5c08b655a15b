/* A timeline laid out for drawing: rows in which nothing overlaps. A stream that overlaps itself,
 * and ranges inside ranges, take further rows. */
#pragma once

#include "viewer-cli/model/replay/replay.h"

enum track_kind {
    TRACK_RANGES, /* its owner is a thread, and its items are ranges */
    TRACK_CALLS,  /* a thread, and calls */
    TRACK_STATES, /* a thread, and samples */
    TRACK_STREAM, /* a queue of the schedule, and operations */
    TRACK_IDLE,   /* a device, and causes */
};

struct span {
    int64_t start_ns, end_ns;
    uint32_t item;
    uint32_t ended_by; /* of idle time: the operation that ended its gap */
};

struct track {
    enum track_kind kind;
    uint32_t owner;
    uint32_t depth;           /* among the rows of one kind and owner */
    uint32_t device;          /* NONE for a thread's */
    ARRAY(struct span) spans; /* in order */
};

typedef ARRAY(struct track) track_list;

/* The threads first, and then device by device. With `is_filtered`, the threads are cut to the time
 * and the processes of the selection. */
track_list tracks_of_recording(const struct model *model, const bool *selected, bool is_filtered,
                               bool with_states);

/* The streams alone. */
track_list tracks_of_schedule(const struct model *model, const struct schedule *schedule,
                              const bool *selected);

void tracks_free(track_list *tracks);
