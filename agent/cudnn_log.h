/* The messages of cuDNN's log. Each is a tree of indented lines, each of which ends in a zero, and
 * an empty line ends it:
 *
 *     CuDNN (v91900 56) function cudnnBackendExecute() called:
 *         ...
 *             operation: type=CUDNN_BACKEND_OPERATION_CONVOLUTION_FORWARD_DESCRIPTOR:
 *                 xDesc: type=CUDNN_BACKEND_TENSOR_DESCRIPTOR:
 *                     type: type=cudnnDataType_t; val=CUDNN_DATA_BFLOAT16 (9);
 *                     dimA: type=int; val=[16,3,56,40]; */
#pragma once

#include "agent/work.h"

enum cudnn_event {
    CUDNN_EVENT_NONE,    /* it says nothing about launches */
    CUDNN_EVENT_BEGINS,  /* a call that launches kernels */
    CUDNN_EVENT_REPEATS, /* that call once more, as the engine got it */
    CUDNN_EVENT_ENDS,
};

struct cudnn_message {
    enum cudnn_event event;
    bool has_graph;     /* of operations, which the repetition can add nothing to */
    bool may_round;     /* its engine may use TF32 */
    struct work work;   /* of an unknown kind, unless it is wholly understood */
    uint64_t signature; /* of all its sizes and settings */
    size_t bytes;
};

void cudnn_log_read(const char *lines, struct cudnn_message *message);
