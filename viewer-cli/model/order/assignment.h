/* Where a scenario puts each operation: its queue (a stream, or one of the streams that replace
 * it) and its channel. */
#pragma once

#include "viewer-cli/model/order/scenario.h"
#include "viewer-cli/model/order/stream_loop.h"

struct assignment {
    const struct model *model;
    const struct scenario *scenario; /* NULL for the recording */
    /* Queues below the trace's stream count are its streams. */
    uint32_t queue_count;
    uint32_t channel_count;
    uint32_t *first_extra; /* by stream: its extra queues run up to the next stream's first */
    uint32_t *chains;      /* by stream: how many were begun */
    uint32_t
        *dealt_to; /* by operation: its chain's queue, or its iteration; NULL if none is dealt */
    uint32_t *last_stream; /* by thread */
    uint32_t *queue_channel;
    uint32_t *channels_dealt; /* by context; NONE where the recorded channels hold */
};

struct place {
    uint32_t stream;
    uint32_t queue;
    uint32_t channel; /* NONE if none binds */
};

/* Whether the scenario deals out the chains that the stream's conflicts show, rather than the
 * repeats of its loop. */
static inline bool assignment_deals_chains(const struct model *model,
                                           const struct scenario *scenario, uint32_t stream)
{
    return scenario_removes(scenario, CAUSE_STREAM_ORDER) && model->streams[stream].shows_chains &&
           !scenario_overrules_any(scenario);
}

void assignment_init(struct assignment *assignment, const struct model *model,
                     const struct scenario *scenario);
void assignment_free(struct assignment *assignment);

/* Call once for each operation, in order of issue. */
void assignment_next(struct assignment *assignment, uint32_t op, struct place *place);
