/* What to do about a wait. It is chosen here, once, for all that is replayed and printed. */
#pragma once

#include "viewer-cli/analysis/measure/forecast.h"
#include "viewer-cli/analysis/waits/advice.h"

struct fix {
    /* Its sentence, in order; the first and the last may be NULL. A {field} stands for a fact of
     * `wait`. */
    const char *condition, *words, *remark;
    struct wait wait;
    bool keeps_some_waits; /* at its lines, for the data that they may carry */

    const struct advice
        *advice;      /* that says how it is replayed; NULL for as its cause's row says */
    struct gain gain; /* in a finding */
};

/* The causes whose replay takes away more than any real change to this program can. */
cause_set fix_ceilings(const struct trace *trace);

/* `data` is what this wait, and those like it, carry. `of_part` is the advice on the host's time
 * that the wait is mostly put down to, or NULL. */
struct fix fix_choose(const struct advisor *advisor, const struct model *model,
                      const struct wait *wait, enum data data, const struct advice *of_part);
