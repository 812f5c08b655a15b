/* The advice that fits a cause, given the code and the kernels that were seen with it. */
#pragma once

#include "viewer-cli/analysis/waits/evidence.h"
#include "viewer-cli/model/frames.h"

/* What following the advice does to the time in question, and so how it is replayed. */
enum fix_effect {
    FIX_UNKNOWN,  /* it gains at most all of it */
    FIX_TRIMS,    /* likewise, and much of it is sure to stay */
    FIX_REMOVES,  /* in all the calls of its lines, whatever their causes */
    FIX_SKIPS,    /* those calls are not made at all, and neither are their copies */
    FIX_OVERLAPS, /* it then passes beside the rest of the step */
};

struct advice {
    cause_set causes;
    unsigned states;       /* a bit for each thread_state; 0 for any */
    enum wait_kind wait;   /* or 0 for any */
    unsigned roles;        /* a frame of the stack must have one of these, */
    const char *kernel;    /* or the same stack must launch such a kernel */
    const char *recurring; /* besides, the program must launch such a kernel again and again */
    bool marks_program;    /* what one stack shows counts for all, unless PyTorch is seen too */
    bool is_native;        /* the stack must not be Python's */
    bool polls;            /* the time must end in a query of the GPU */
    bool has_no_line;      /* it is one matter, wherever the thread was */
    enum fix_effect effect;
    const char *help;
};

struct advisor {
    const struct trace *trace;
    uint32_t *rows_seen; /* by frame: a bit for each row whose evidence its stack has */
    uint32_t rows_seen_anywhere, rows_ruled_out;
    bool may_name_torch; /* PyTorch's code or kernels were seen */
};

/* This reads all of the trace, so many questions should share one. */
struct advisor advisor_start(const struct trace *trace);
void advisor_free(struct advisor *advisor);

/* Whether Python or PyTorch makes the calls. */
bool advice_sees_framework(const struct trace *trace);

/* What a thread was doing. A zeroed state is that of a thread in a call. */
struct situation {
    enum cause cause;
    uint32_t frame; /* may be NONE */
    enum thread_state state;
    enum wait_kind wait;
    bool polls;
};

/* Returns NULL if only the cause's own help applies. */
const struct advice *advice_for(const struct advisor *advisor, struct situation situation);

static inline bool advice_takes_away(const struct advice *advice)
{
    return advice && (advice->effect == FIX_REMOVES || advice->effect == FIX_SKIPS);
}

/* The same for a wait in a call, or for the GPU. */
const struct advice *advice_for_wait(const struct advisor *advisor, const struct model *model,
                                     const struct wait *wait);

/* The outermost frame of the stack that the advice goes by, or NONE. */
uint32_t advice_frame(const struct trace *trace, const struct advice *advice, uint32_t frame);
