/* The attributes of a launch. */
#pragma once

#include "agent/peek.h"

#include <cuda.h>

enum {
    MOST_ATTRIBUTES = 64 /* CUDA has a third as many kinds */
};

/* Returns false past the last one that can be read. `config` is the program's, and may be NULL. */
static inline bool attributes_read(const CUlaunchConfig *config, unsigned index,
                                   CUlaunchAttribute *attribute)
{
    CUlaunchConfig copy;
    return index < MOST_ATTRIBUTES && peek_into(&copy, config) && copy.attrs &&
           index < copy.numAttrs && peek_into(attribute, copy.attrs + index);
}
