/* What a set of changes would do to a selection's span. */
#pragma once

#include "viewer-cli/analysis/measure/forecast.h"
#include "viewer-cli/analysis/measure/strip.h"
#include "viewer-cli/analysis/scan/totals.h"
#include "viewer-cli/model/order/stream_loop.h"

struct stream_step {
    uint32_t streams;
    int64_t predicted_ns;
};

/* What the span would then depend on: a further cause, or else the work itself. */
struct next_limit {
    enum cause cause; /* CAUSE_NONE if no fix would gain anything of note */
    int64_t gain_ns;
    uint32_t longest_op; /* of the kernel, or the direction of copies, that runs for longest */
    int64_t longest_ns;  /* the time in which one of those runs */
    bool fills_gpu;
};

/* The kernels that the replay puts side by side, by op config. */
struct crowd {
    int64_t with_evidence, with_stalls, without_evidence;
    double largest_slowdown;
};

struct steady_gain {
    uint32_t device;
    int64_t start_ns, span_ns;
    struct gain gain;
};

struct whatif {
    int64_t recorded_ns, replayed_ns, predicted_ns, low_ns, high_ns;
    int64_t paused_ns; /* of each of those */
    bool is_ceiling;   /* the gain is only an upper bound */
    ARRAY(struct steady_gain)
    steady;                      /* for each device whose steady state is not the whole selection */
    bool rests_on_doubt;         /* it removes waits whose data is in doubt, */
    int64_t sure_ns;             /* and this is the span if they stay */
    int64_t flags;               /* small downloads that no longer block, */
    int64_t floor_ns;            /* and the span if they, launching and dispatch all cost nothing */
    cause_set absent;            /* the removed causes that the selection never waited for */
    double assumed_bytes_per_ns; /* of pinned copies, if the trace has none to measure */
    struct crowd crowd;
    struct next_limit next;

    /* Where streams are dealt. */
    struct stream_loop loop; /* of the stream in which they cover the most */
    uint32_t looping_streams;
    uint32_t chains; /* in the stream that shows the most; 0 if none shows its chains */
    ARRAY(struct stream_step) steps;
    uint32_t levels_off_at;

    struct strip before, after;
};

/* The scenario's scope is the selection, which must not be empty. The totals must have been taken
 * for replays. */
void whatif_analyse(struct whatif *whatif, const struct totals *totals,
                    const struct scenario *scenario);
void whatif_free(struct whatif *whatif);
