/* What to do about a wait, and the case that it is chosen for. */
#pragma once

#include "viewer-cli/analysis/measure/forecast.h"
#include "viewer-cli/analysis/waits/advice.h"

struct fix {
    /* Its sentence, in order; the first and the last may be NULL. A {field} stands for a fact of
     * `wait`. */
    const char *condition, *words, *remark;
    const char *setting; /* "NAME=VALUE" of a variable that tries it with no edit, or NULL */
    struct wait wait;
    bool keeps_some_waits; /* at its lines, for the data that they may carry */

    const struct advice
        *advice;      /* that says how it is replayed; NULL for as its cause's row says */
    struct gain gain; /* in a finding */
};

/* The causes whose replay takes away more than any real change to this program can. */
cause_set fix_ceilings(const struct model *model);

struct fix_case {
    struct wait wait;
    enum data data;               /* that this wait, and those like it, carry */
    const struct advice *of_part; /* on the host's time that it is mostly put down to, or NULL */
    bool is_in_graphs;            /* most of the work that waited is */
    bool outlasts_gpu;            /* it takes far longer than all of the GPU's work */
    bool outlasts_rest;           /* it takes longer than all else */
    bool is_one_off;              /* it lies outside the steady state */
};
