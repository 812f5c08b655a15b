/* The backward passes of a program that trains, and the updates of its weights. */
#pragma once

#include "viewer-cli/analysis/steps/step_visits.h"

struct training {
    uint32_t backward; /* the stack of the call that each step has; NONE if there are too few */
    bool accumulates;  /* an update follows only some of its passes */
    bool *ends_step;   /* by visit: it begins an update. Free it */
};

struct training step_training_find(const struct trace *trace, const visit_list *visits);
