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
    int64_t covered; /* operations */
    uint32_t range;  /* the first that marks one, or NONE */
    uint32_t loop;   /* the user's line at which each begins, as a frame; or NONE */
    int64_t layers;  /* the repeats inside each; 0 if not known */
    enum step_sign sign;
};

static inline struct step_marks step_marks_none(void)
{
    return (struct step_marks){.range = NONE, .loop = NONE};
}

/* What a marker tells the log of steps about one operation. A zeroed one tells nothing. */
struct step_mark {
    uint32_t key; /* not 0 where a step may begin; see step_log_add */
    bool is_in_loop;
};
