/* The table of advice for libraries, and for what a thread was doing. */
#pragma once

#include "viewer-cli/model/cause.h"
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
    unsigned states;        /* a bit for each thread_state; 0 for any */
    enum wait_kind wait;    /* or 0 for any */
    unsigned roles;         /* a frame of the stack must have one of these, */
    const char *kernel;     /* or the same stack must launch such a kernel */
    const char *recurring;  /* besides, the program must launch such a kernel again and again, */
    const char *unless;     /* and no such kernel, which shows that it has followed the advice, */
    unsigned program_roles; /* and some frame of the program must have one of these */
    bool marks_program;     /* what one stack shows counts for all, unless PyTorch is seen too */
    bool is_native;         /* the stack must not be Python's */
    bool polls;             /* the time must end in a query of the GPU */
    bool loads;             /* the time must end in a load of code */
    bool reads_back;        /* as in struct situation, and without PyTorch */
    bool reads_output;      /* as in struct situation */
    bool has_no_line;       /* it is one matter, wherever the thread was */
    enum fix_effect effect;
    const char *help;
    const char *help_if_pinned; /* for a program whose uploads are pinned already, or NULL */
    const char *setting;        /* "NAME=VALUE" of a variable that tries it with no edit, or NULL */

    /* For advice that starts processes: what to say where they would not repay their cost. */
    const struct advice *if_small, *without_cores;
};

/* How the advice on a large download begins. */
#define ADVICE_ON_OUTPUT                                                                          \
    "each step downloads a large result. Shrink it on the GPU first, if you can; or, unless the " \
    "next step needs it, "

/* The first that fits counts. */
extern const struct advice advice_rows[];
extern const size_t advice_row_count;
