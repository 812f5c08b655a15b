/* The advice that fits a cause, given the code and the kernels that were seen with it. */
#pragma once

#include "viewer-cli/analysis/waits/advice_rows.h"
#include "viewer-cli/analysis/waits/evidence.h"
#include "viewer-cli/analysis/waits/launch_mix.h"
#include "viewer-cli/model/frames.h"

typedef uint64_t row_set; /* a bit for each row of advice */

/* What takes a pass over the model to find out, and is kept from the first question that needs it.
 */
struct advisor_memory {
    bool has_mix;
    struct launch_mix mix;
    double *large_balances; /* by device, or NULL; see launch_words.c */
};

struct advisor {
    const struct trace *trace;
    uint32_t *lines;    /* by frame: the innermost of its stack that is Python's, or else itself */
    row_set *rows_seen; /* by frame: the rows whose evidence its stack has */
    row_set rows_seen_anywhere, rows_ruled_out;
    unsigned roles;      /* that any frame of a library has */
    bool may_name_torch; /* PyTorch's code or kernels were seen */
    bool sees_framework;
    bool pins_uploads; /* most of their bytes */
    bool downloads_often;
    bool has_micro_steps; /* for the caller to set */
    struct advisor_memory *memory;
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
    const char *built; /* the kernel that code was built for, or NULL */
    bool polls;
    bool loads;
    bool reads_back;   /* the host receives a small result there, again and again */
    bool reads_output; /* or a large one, which it presumably needs each time */
};

/* Returns NULL if only the cause's own help applies. */
const struct advice *advice_for(const struct advisor *advisor, struct situation situation);

static inline bool advice_takes_away(const struct advice *advice)
{
    return advice && (advice->effect == FIX_REMOVES || advice->effect == FIX_SKIPS);
}

/* Of a thread in a call, or in the sleep before it. */
struct situation situation_of_call(const struct model *model, enum cause cause, uint32_t call,
                                   const struct sleep *sleep);

/* The advice on a wait in a call, for the GPU, or for code to be built. */
const struct advice *advice_for_wait(const struct advisor *advisor, const struct model *model,
                                     const struct wait *wait);

/* The outermost frame of the stack that the advice goes by, or NONE. */
uint32_t advice_frame(const struct trace *trace, const struct advice *advice, uint32_t frame);
