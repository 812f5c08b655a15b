/* The inputs of one of PyTorch's operators, as its profiler lists them with record_shapes=True.
 * Nothing here trusts them. */
#pragma once

#include "schema/record.h"

#include <stdbool.h>
#include <stddef.h>

enum {
    MOST_INPUTS = 24,
    MOST_AXES = 8,
};

struct numbers {
    int count; /* 0 for none, and where they are not known */
    int64_t of[MOST_AXES];
};

struct element {
    enum number_type type; /* may be unknown */
    int bytes;             /* 0 for what is no tensor, or is of complex or quantized numbers */
    bool is_float;
};

struct operator_input {
    bool is_given; /* it is not None */
    bool is_list;  /* of tensors, which has only `elements` */
    struct element element;
    struct numbers sizes, strides;
    struct numbers values; /* of an integer or a truth value, or a list of them */
    int64_t elements;      /* 0 if it has none, or impossibly many */
};

struct operator_inputs {
    int count;
    struct operator_input of[MOST_INPUTS]; /* those past the count are None */
};

/* Takes the four lists in the form and order of enum chrome_text, with a newline after each.
 * Returns false unless the sizes and the types go together. */
bool operator_inputs_parse(struct operator_inputs *inputs, const char *lists);

/* From the number of one of PyTorch's ScalarTypes. */
struct element operator_element_numbered(int64_t number);

/* Whether it is a tensor with at least one axis and one element. */
static inline bool input_is_array(const struct operator_input *input)
{
    return input->element.bytes && input->sizes.count && input->elements;
}

/* Of the memory behind an array, in which an element that is repeated by a stride counts once. 0
 * for any other input. */
int64_t input_bytes(const struct operator_input *input);

/* Returns 0 if a factor is not positive, or the product is too large to be true. A few such
 * products can still be added. */
int64_t sizes_multiply(const int64_t *factors, size_t count);

#define PRODUCT_OF(...)                            \
    sizes_multiply((const int64_t[]){__VA_ARGS__}, \
                   sizeof((const int64_t[]){__VA_ARGS__}) / sizeof(int64_t))
