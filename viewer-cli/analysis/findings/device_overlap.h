/* One device's verdict, and the figures behind it. */
#pragma once

#include "viewer-cli/analysis/findings/findings.h"
#include "viewer-cli/analysis/findings/kept.h"
#include "viewer-cli/analysis/findings/lone_copies.h"
#include "viewer-cli/analysis/measure/time_split.h"
#include "viewer-cli/analysis/steps/steps.h"

enum verdict {
    VERDICT_SERIALIZED,
    VERDICT_STARVED,
    VERDICT_IDLE,
    VERDICT_COPY_BOUND,
    VERDICT_FULL,
    VERDICT_ONE_STREAM,
    VERDICT_OVERLAPPED,
};

struct device_overlap {
    uint32_t device;
    enum verdict verdict;
    struct usage whole, steady;
    struct steps steps;                 /* the totals own their list */
    struct communication communication; /* in the steady state */
    int64_t replayed_ns;                /* the steady state, with nothing changed */
    struct copy_load copies;            /* likewise */
    struct time_split time;             /* likewise */
    struct lone_copies lone_copies;     /* likewise */
    enum cause idle_cause;              /* of the most idle time in the steady state */
    bool is_full;                       /* for most of its busy time */
    bool knows_room;                    /* its limits, and what most of its work takes of them */
    bool is_sampled;            /* most of its work is missing, so its idle time means nothing */
    bool may_hide_work;         /* most of its idle time lies where records were lost */
    bool may_gain_from_streams; /* more overlap has a finding, if only an uncertain one */
    bool is_in_doubt;           /* all that keeps its streams apart may carry data */
    struct together together;
    kept_list kept; /* in the steady state */
};

static inline bool copies_take_most_time(const struct device_overlap *device)
{
    return 2 * device->copies.copying_ns > usage_recorded_span(&device->steady);
}
