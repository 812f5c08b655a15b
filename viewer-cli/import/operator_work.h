/* What an operator computes, as far as its inputs show. */
#pragma once

#include "base/detail.h"
#include "viewer-cli/import/operator_inputs.h"

/* The parts of a convolution's backward operator, each with the whole of its FLOPs. */
enum pass {
    PASS_DATA = 1,
    PASS_WEIGHTS = 2,
};

/* A zeroed one is unknown. */
struct operator_work {
    struct record_work sizes; /* its number is 0 */
    unsigned passes;          /* a set of enum pass, or empty if one kernel does it all */
    char detail[100];
};

struct operator_rule;

/* `kernel` is the name of the one that does it. Returns false if the inputs leave the work in
 * doubt. */
typedef bool work_function(const struct operator_rule *rule, const struct operator_inputs *inputs,
                           const char *kernel, struct operator_work *work);

/* How to read the inputs of some operators. */
struct operator_rule {
    const char *names; /* a pattern for fnmatch, of what follows "aten::" */
    work_function *measure;
    enum work_kind kind;
    int first;       /* the place of the first operand, where others come before it */
    int operands;    /* how many places can hold one */
    int places;      /* in all, without one for the result */
    int causal;      /* the place of attention's flag */
    int bias;        /* that of its bias; 0 for none */
    unsigned absent; /* a bit for each place that must hold None */
    bool is_backward;
    bool is_flash; /* its causal mask ends at the last key, rather than starts at the first */
    bool has_heads_third; /* after the sequence */
    const char *kernel;   /* if set, only one with this in its name counts */
};
