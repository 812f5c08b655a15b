/* The causes of a device's waits, each with what its fix gains in a replay. */
#pragma once

#include "viewer-cli/analysis/sites.h"
#include "viewer-cli/analysis/usage.h"

/* The share of the span that a fix must gain to be of note. */
#define OF_NOTE 0.02

/* In order of rank. */
enum standing {
    STANDING_OF_NOTE,
    STANDING_ONE_OFF,      /* of note, but outside the steady state */
    STANDING_STREAM_ORDER, /* of note */
    STANDING_MASKED,       /* gains only together with others */
    STANDING_LIMIT,        /* long waits that no fix shortens */
    STANDING_MINOR,
};

struct finding {
    enum cause cause;
    uint32_t device;
    enum standing standing;
    bool keeps_streams_apart;
    struct evidence evidence;
    int64_t gain_ns;
    int64_t joint_gain_ns; /* what it adds to all the other fixes; 0 unless it is masked */
    int64_t span_ns;       /* that the gain is a share of */
    site_list sites;       /* with the largest gain first */
    int64_t tracer_low_ns,
        tracer_high_ns; /* launch-bound only: how much of the gain is tracing's own cost */
    uint32_t range;     /* in which its example was held; or NONE */
};

typedef ARRAY(struct finding) finding_list;

/* Adds the findings among the operations in `steady`, and returns the gain of all of them together.
 * `baseline` is their usage in a replay with nothing changed. The gain leaves out stream-order,
 * which changes the program's design rather than mends it. */
int64_t findings_of_steady_state(finding_list *findings, const struct model *model,
                                 const struct usage *baseline, uint32_t device, const bool *steady);

/* Adds the findings of note among those operations of `whole` that are not in `steady`. */
void findings_of_one_off_phases(finding_list *findings, const struct model *model,
                                const struct usage *baseline, uint32_t device, const bool *whole,
                                const bool *steady);

void findings_rank(finding_list *findings);
void findings_free(finding_list *findings);

static inline bool finding_is_of_note(const struct finding *finding)
{
    return finding->standing <= STANDING_STREAM_ORDER;
}
