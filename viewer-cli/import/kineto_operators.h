/* The operators of PyTorch's trace that list their inputs, and which of them made each call. */
#pragma once

#include "viewer-cli/import/chrome_json.h"
#include "viewer-cli/import/foreign.h"
#include "viewer-cli/import/operator_work.h"

struct kineto_operator {
    int64_t start_ns, end_ns;
    const struct operator_rule *rule; /* or NULL */
    uint32_t thread;
    uint32_t lists;  /* if it has a rule: the number of its inputs' lists, as operator_measure takes
                        them */
    uint32_t parent; /* its place in the file, until they are nested; then an index, or NONE */
};

/* A zeroed one is empty. */
struct kineto_operators {
    ARRAY(struct kineto_operator) all;
    struct intern names, lists;
    ARRAY(const struct operator_rule *) rules; /* by name */
};

void kineto_operators_add(struct kineto_operators *operators, const struct chrome_object *event);

/* Call it once, after the last has been added. */
void kineto_operators_nest(struct kineto_operators *operators);

/* Returns the index of the operator whose work that call launches, or NONE if that has no rule. */
uint32_t kineto_operators_owner(const struct kineto_operators *operators,
                                const struct foreign_call *call);

void kineto_operators_free(struct kineto_operators *operators);
