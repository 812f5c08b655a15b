/* A kernel's arguments, and the addresses in them. */
#pragma once

#include "agent/argument_copy.h"
#include "agent/chosen_calls.h"
#include "agent/layouts.h"
#include "schema/touch_text.h"

#include <cupti.h>

struct kernel_launch {
    uint64_t key;                     /* see describe_function_key */
    struct layout *layout;            /* NULL if its parameters are not known */
    void *const *arguments;           /* one for each parameter, or else */
    void *const *extra;               /* the options that hold them as one block */
    const unsigned *grid;             /* its three sizes and the block's, in the program's memory */
    const struct argument_copy *copy; /* NULL unless they have been copied */
};

/* Fills in the key and the layout. */
void arguments_find_layout(struct kernel_launch *launch, CUcontext context, void *handle,
                           const char *symbol);

/* It has no layout if the call launches no kernel. */
struct kernel_launch arguments_of_call(const CUpti_CallbackData *data, struct chosen_call kind);

/* Returns false if they cannot be read, or do not fit. */
bool arguments_copy(struct kernel_launch *launch, struct argument_copy *copy);

void arguments_scan(struct touch_text *text, const struct kernel_launch *launch);
