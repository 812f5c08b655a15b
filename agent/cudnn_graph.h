/* The work of a graph of cuDNN's operations: one convolution, or attention. */
#pragma once

#include "agent/work.h"

enum {
    CUDNN_MOST_SIZES = 5,
    CUDNN_OPERANDS = 3,
};

struct cudnn_sizes {
    int count;
    uint64_t of[CUDNN_MOST_SIZES];
};

struct cudnn_tensor {
    struct cudnn_sizes sizes, strides;
    enum number_type type;
    bool is_virtual; /* it is never in memory */
};

enum cudnn_operation_kind {
    CUDNN_OTHER_OPERATION,
    CUDNN_FPROP,
    CUDNN_DGRAD,
    CUDNN_WGRAD,
    CUDNN_PRODUCT,
    CUDNN_ATTENTION,
    CUDNN_ELEMENTWISE,
};

struct cudnn_operation {
    enum cudnn_operation_kind kind;
    struct cudnn_tensor operands[CUDNN_OPERANDS]; /* x, w and y; a, b and c; or q, k and v */
    struct cudnn_sizes stride, dilation;
    const char *mode; /* of an elementwise one, such as "EXP (13);", or NULL */
    int other_fields; /* that are set, and not known to leave its work as it is */
};

/* Zero it at first. */
struct cudnn_graph {
    struct cudnn_operation first; /* of those that multiply */
    unsigned multiplying;         /* how many do */
    struct cudnn_sizes values;    /* the second operand of the second */
    uint64_t product_flops;
    unsigned exponentials, mask_steps, causal_steps;
    bool may_round, is_obscure;
    const char *method; /* of a convolution that is not computed directly, or NULL */
};

void cudnn_graph_add(struct cudnn_graph *graph, const struct cudnn_operation *operation);

/* Returns false for any graph that is not wholly understood. */
bool cudnn_graph_work(const struct cudnn_graph *graph, struct work *work);
