/* One cause of a device's lost time, with what its fix gains in a replay. */
#pragma once

#include "viewer-cli/analysis/waits/fix.h"
#include "viewer-cli/analysis/waits/parts.h"
#include "viewer-cli/analysis/waits/sites.h"

/* A choice: the share of the span from which a redesign is of note. */
#define LARGE_GAIN 0.10

/* How a finding is told. Its score alone gives its place, but the minor ones are only named. */
enum rank_class {
    CLASS_OF_NOTE,
    CLASS_ONE_OFF,   /* of note, but outside the steady state */
    CLASS_REDESIGN,  /* of note, and a change to how the program issues its work */
    CLASS_MASKED,    /* gains only together with others */
    CLASS_UNCERTAIN, /* probably gains little, but its range reaches far */
    CLASS_LIMIT,     /* long waits that no fix shortens */
    CLASS_REWRITE,   /* a change to a kernel's own code, which may not be possible */
    CLASS_MINOR,
};

struct finding {
    enum cause cause;
    uint32_t device;
    enum rank_class rank_class;
    uint32_t range; /* in which its example was held; or NONE */
    bool is_of_note;
    bool repeats_fix;  /* another finding has the same one */
    bool dominates;    /* its kernels take much of the time, on few SMs or for a known reason */
    bool is_lone_copy; /* it is made once or twice, beside many steps */
    bool keeps_streams_apart;
    bool only_closes_steps; /* most of its gain is from running each step into the next */
    struct evidence evidence;
    int64_t needed_waits; /* of its cause, which stay for their data or are in doubt */
    struct gain gain;
    struct gain joint_gain; /* what it adds to all the other fixes; 0 unless it is masked */
    int64_t span_ns;        /* that the gain is a share of */
    site_list sites;        /* with the largest gain first */
    struct parts parts;
    struct fix fix;
    int64_t new_idle_ns; /* that shorter kernels would leave, if it is much */
    /* launch-bound only: how much of the gain is tracing's own cost. */
    int64_t tracer_low_ns, tracer_high_ns;
};

typedef ARRAY(struct finding) finding_list;

/* Whether its gain is only an upper bound. */
static inline bool finding_is_ceiling(const struct finding *finding)
{
    return cause_has(finding->cause, CAUSE_IS_CEILING) ||
           data_is_doubtful(finding->evidence.data) || finding->gain.is_ceiling;
}

/* A slow kernel of which too little is known has a ceiling, and nothing to add to the other fixes.
 */
static inline bool finding_lacks_fix(const struct finding *finding)
{
    return finding->cause == CAUSE_SLOW_KERNEL && finding->evidence.example.flaw != FLAW_STALLED;
}

static inline bool finding_is_of_copy(const struct finding *finding)
{
    return finding->cause == CAUSE_BLOCKING_COPY || finding->cause == CAUSE_PAGEABLE_COPY;
}

static inline bool finding_may_deadlock(const struct model *model, const struct finding *finding)
{
    const struct op_facts *facts = &model->ops[finding->evidence.example.op];
    return facts->may_deadlock && facts->cause == finding->cause;
}
