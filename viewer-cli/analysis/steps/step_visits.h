/* The places in its code that a program comes to, in the order of its launches. */
#pragma once

#include "viewer-cli/model/model.h"

/* Kernels in a row with one stack, and the copies and fills that follow them. */
struct visit {
    uint32_t frame, first_op, last_op;
    uint32_t ops;
};
typedef ARRAY(struct visit) visit_list;

/* A stack ends at its last Python frame, if it has one. Where one line calls the same compiled
 * function again, that is a new visit. */
visit_list step_visits_find(const struct model *model, const bool *scope);
