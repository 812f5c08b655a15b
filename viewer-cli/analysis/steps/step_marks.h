/* Where a program's steps begin, by one kind of evidence. */
#pragma once

#include "viewer-cli/model/model.h"

enum {
    /* Choices. The second is for a step that nothing but its launches marks. */
    FEWEST_STEPS = 3,
    STEP_FEWEST_OPS = 3,
};

enum step_sign {
    SIGN_NONE,
    SIGN_RANGES,
    SIGN_STACKS,
    SIGN_LAUNCHES,
    SIGN_REQUESTS,
};

struct step_marks {
    ARRAY(uint32_t) first_ops; /* in order */
    uint32_t last_op;
    int64_t covered;     /* operations */
    uint32_t range;      /* the first that marks one, or NONE */
    uint32_t loop;       /* the user's line at which each begins, as a frame; or NONE */
    int64_t layers;      /* the repeats inside each; 0 if not known */
    int64_t micro_steps; /* in each; 0 unless there are several */
    enum step_sign sign;
    bool has_twins;          /* the steps come from several loops */
    bool has_rollouts;       /* rare calls of a model make the data that it is trained on */
    bool has_branch;         /* what only some rounds launch is known to be in no outer loop */
    bool is_sure;            /* the program calls them steps, or trains a model in them */
    bool rules_out_launches; /* which would show only a model's layers, or its evaluation */
};

static inline struct step_marks step_marks_none(void)
{
    return (struct step_marks){.range = NONE, .loop = NONE};
}

static inline int step_marks_compare_ops(const void *left, const void *right)
{
    return compare64(*(const uint32_t *)left, *(const uint32_t *)right);
}

static inline void step_marks_sort(struct step_marks *marks)
{
    array_sort(&marks->first_ops, step_marks_compare_ops);
}

/* What a marker tells the log of steps about one operation. A zeroed one tells nothing. */
struct step_mark {
    uint32_t key; /* not 0 where a step may begin; see step_log_add */
    bool is_in_loop;
};
