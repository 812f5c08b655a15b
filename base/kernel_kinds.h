/* What ktrace knows of kernels' names: the kind of work that each stands for. */
#pragma once

#include <stdbool.h>

enum kernel_kind {
    KIND_MATMUL,
    KIND_CONVOLUTION,
    KIND_ATTENTION,
    KIND_ELEMENTWISE,
    KIND_REDUCTION,
    KIND_LAYOUT,
    KIND_OTHER,
    KIND_COUNT,
};

/* `name` is a kernel's whole signature. Collectives are told by collective_kernels.h. */
enum kernel_kind kernel_kind_of(const char *name);

/* "matmul", as in JSON. */
const char *kernel_kind_name(enum kernel_kind kind);

static inline bool kind_multiplies(enum kernel_kind kind)
{
    return kind == KIND_MATMUL || kind == KIND_CONVOLUTION || kind == KIND_ATTENTION;
}
